import { NewTry, TryView } from '@landq/contracts';
import { submitTry } from '@landq/intake';
import { tryView } from '@landq/queue';
import { findTry } from '@landq/storage';
import { found, Numbered, type Routes } from '../route';

const TRIES = '/v1/queues/:queue/tries';

export const tryRoutes: Routes = (api) => {
  api.post(TRIES, {
    config: { role: 'submit' },
    schema: {
      summary: 'Build changes on the target, and land nothing',
      body: NewTry,
      response: { 201: TryView },
    },
    handler: async ({ queueContext, body, actor }, reply) =>
      reply.status(201).send(tryView(await submitTry(queueContext, body.changes, actor))),
  });

  api.get(`${TRIES}/:n`, {
    config: { role: 'read' },
    schema: { summary: 'Read a try', params: Numbered, response: { 200: TryView } },
    async handler({ queueContext: { db }, params: { queue, n } }) {
      return tryView(found(await findTry(db, queue, n), `try ${n}`));
    },
  });
};
