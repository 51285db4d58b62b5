import { DeadLetterView, isoTime, isoTimeOrNull, MessageView, UserError } from '@landq/contracts';
import {
  type DeadLetter,
  findDeadLetter,
  listDeadLetters,
  listMessages,
  type Message,
  redrive,
} from '@landq/platform-consume';
import { withQueueLock } from '@landq/storage';
import {
  found,
  InQueue,
  Numbered,
  pageSchema,
  Paging,
  readPage,
  repositoryNamed,
  type Routes,
} from '../route';

const DEAD_LETTERS = '/v1/queues/:queue/dead-letters';

const messageView = ({ topic, id, state, attempts, fault, createdAt }: Message): MessageView => ({
  topic,
  id,
  state,
  attempts,
  fault,
  createdAt: isoTime(createdAt),
});

const letterView = ({
  n,
  topic,
  id,
  payload,
  error,
  entity,
  resolution,
  createdAt,
  redrivenAt,
}: DeadLetter): DeadLetterView => ({
  id: n,
  topic,
  intentId: id,
  payload,
  error,
  entity,
  resolution,
  createdAt: isoTime(createdAt),
  redrivenAt: isoTimeOrNull(redrivenAt),
});

export const messageRoutes: Routes = (api, context) => {
  api.get(
    '/v1/queues/:queue/messages',
    {
      config: { role: 'read' },
      schema: {
        summary: 'Read the message ledger, newest first',
        params: InQueue,
        querystring: Paging,
        response: { 200: pageSchema(MessageView) },
      },
    },
    async ({ params, query }) => {
      const { db, queue } = repositoryNamed(context, params.queue);
      const page = await readPage(
        query,
        ({ before, limit }) => listMessages(db, queue, before, limit),
        ({ seq }) => seq,
      );
      return { ...page, items: page.items.map(messageView) };
    },
  );

  api.get(
    DEAD_LETTERS,
    {
      config: { role: 'read' },
      schema: {
        summary: 'List dead letters, newest first',
        params: InQueue,
        querystring: Paging,
        response: { 200: pageSchema(DeadLetterView) },
      },
    },
    async ({ params, query }) => {
      const { db, queue } = repositoryNamed(context, params.queue);
      const page = await readPage(
        query,
        ({ before, limit }) => listDeadLetters(db, queue, before, limit),
        ({ n }) => n,
      );
      return { ...page, items: page.items.map(letterView) };
    },
  );

  api.get(
    `${DEAD_LETTERS}/:n`,
    {
      config: { role: 'read' },
      schema: { summary: 'Read a dead letter', params: Numbered, response: { 200: DeadLetterView } },
    },
    async ({ params: { queue, n } }) => {
      const { db } = repositoryNamed(context, queue);
      return letterView(found(await findDeadLetter(db, queue, n), `dead letter ${n} in ${queue}`));
    },
  );

  api.post(
    `${DEAD_LETTERS}/:n/redrive`,
    {
      config: { role: 'admin' },
      schema: { summary: 'Deliver a dead letter again', params: Numbered, response: { 200: DeadLetterView } },
    },
    ({ params: { queue, n } }) =>
      withQueueLock(repositoryNamed(context, queue).db, queue, async ({ tx }) => {
        const letter = found(await findDeadLetter(tx, queue, n), `dead letter ${n} in ${queue}`);
        if (letter.redrivenAt !== null)
          throw new UserError('wrong-state', `Dead letter ${n} has been redriven already.`);
        return letterView(await redrive(tx, letter));
      }),
  );
};
