import { NewTry, TryView } from '@landq/contracts';
import { submitTry } from '@landq/intake';
import { findTry } from '@landq/storage';
import { tryView } from '../try-view';
import { found, InQueue, Numbered, queueNamed, type Routes } from '../route';

const TRIES = '/v1/queues/:queue/tries';

export const tryRoutes: Routes = (api, context) => {
  api.post(
    TRIES,
    {
      config: { role: 'submit' },
      schema: {
        summary: 'Build changes on the target, and land nothing',
        params: InQueue,
        body: NewTry,
        response: { 201: TryView },
      },
    },
    async ({ params, body, actor }, reply) =>
      reply
        .status(201)
        .send(tryView(await submitTry(queueNamed(context, params.queue), body.changes, actor))),
  );

  api.get(
    `${TRIES}/:n`,
    {
      config: { role: 'read' },
      schema: { summary: 'Read a try', params: Numbered, response: { 200: TryView } },
    },
    async ({ params: { queue, n } }) => {
      const { db } = queueNamed(context, queue);
      return tryView(found(await findTry(db, queue, n), `try ${n}`));
    },
  );
};
