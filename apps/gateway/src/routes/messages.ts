import { DeadLetterView, isoTime, isoTimeOrNull, MessageView, UserError } from '@landq/contracts';
import { type DeadLetter, deadLetters, listMessages, type Message, redrive } from '@landq/platform-consume';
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
      const page = await readPage<Message>(
        query,
        ({ seq }) => seq,
        (before, count) => listMessages(db, queue, before, count),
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
      const page = await readPage<DeadLetter>(
        query,
        ({ n }) => n,
        (before, count) =>
          deadLetters.select(db, 'WHERE queue = ? AND n < ? ORDER BY n DESC LIMIT ?', [queue, before, count]),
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
      return letterView(found(await deadLetters.find(db, queue, n), `dead letter ${n} in ${queue}`));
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
        const letter = found(await deadLetters.find(tx, queue, n), `dead letter ${n} in ${queue}`);
        if (letter.redrivenAt !== null)
          throw new UserError('wrong-state', `Dead letter ${n} has been redriven already.`);
        await redrive(tx, letter);
        return letterView(letter);
      }),
  );
};
