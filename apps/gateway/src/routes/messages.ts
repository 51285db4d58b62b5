import {
  DeadLetterView,
  isoTime,
  isoTimeOrNull,
  MessageView,
  requestId,
  requestNumberOf,
  UserError,
  WithReason,
} from '@landq/contracts';
import type { Sql } from '@landq/database';
import {
  type DeadLetter,
  findDeadLetter,
  listDeadLetters,
  listMessages,
  type Message,
  outcomeOfDeadLetter,
  redrive,
} from '@landq/platform-consume';
import { dismissDeadLetter, requestHeldUpBy } from '@landq/queue';
import { findRequest, recordAction, withQueueLock } from '@landq/storage';
import { z } from 'zod';
import { byNumber, found, mapPage, Numbered, pageSchema, Paging, readPage, type Routes } from '../route';

const DEAD_LETTERS = '/v1/queues/:queue/dead-letters';

const messageView = ({ topic, id, state, attempts, fault, createdAt }: Message): MessageView => ({
  topic,
  id,
  state,
  attempts,
  fault,
  createdAt: isoTime(createdAt),
});

async function letterView(db: Sql, letter: DeadLetter): Promise<DeadLetterView> {
  const { queue, n, topic, id, payload, error, entity, resolution, createdAt, redrivenAt } = letter;
  const named = requestHeldUpBy(letter);
  const request = named === undefined ? undefined : await findRequest(db, queue, named);
  return {
    id: n,
    topic,
    intentId: id,
    payload,
    error,
    entity,
    resolution,
    createdAt: isoTime(createdAt),
    redrivenAt: isoTimeOrNull(redrivenAt),
    closedAt: isoTimeOrNull(letter.closedAt),
    outcome: await outcomeOfDeadLetter(db, letter),
    endedRequest: request?.ending?.status === 'error' ? requestId(queue, request.n) : null,
  };
}

const letterAt = async (db: Sql, queue: string, n: number): Promise<DeadLetter> =>
  found(await findDeadLetter(db, queue, n), `dead letter ${n} in ${queue}`);

export const messageRoutes: Routes = (api) => {
  api.get('/v1/queues/:queue/messages', {
    config: { role: 'read' },
    schema: {
      summary: 'Read the message ledger, newest first',
      querystring: Paging,
      response: { 200: pageSchema(MessageView) },
    },
    async handler({ queueContext: { db, queue }, query }) {
      const page = await readPage(
        query,
        ({ before, limit }) => listMessages(db, queue, before, limit),
        ({ seq }) => seq,
      );
      return mapPage(page, messageView);
    },
  });

  api.get(DEAD_LETTERS, {
    config: { role: 'read' },
    schema: {
      summary: 'List dead letters, newest first',
      querystring: Paging.extend({ state: z.enum(['open', 'closed']).optional() }),
      response: { 200: pageSchema(DeadLetterView) },
    },
    async handler({ queueContext: { db, queue }, query }) {
      const page = await readPage(
        query,
        ({ before, limit }) => listDeadLetters(db, queue, before, limit, query.state),
        byNumber,
      );
      return mapPage(page, (letter) => letterView(db, letter));
    },
  });

  api.get(`${DEAD_LETTERS}/:n`, {
    config: { role: 'read' },
    schema: { summary: 'Read a dead letter', params: Numbered, response: { 200: DeadLetterView } },
    async handler({ queueContext: { db }, params: { queue, n } }) {
      return letterView(db, await letterAt(db, queue, n));
    },
  });

  api.post(`${DEAD_LETTERS}/:n/redrive`, {
    config: { role: 'admin' },
    schema: {
      summary: 'Deliver a dead letter again',
      params: Numbered,
      body: WithReason,
      response: { 200: DeadLetterView },
    },
    handler: ({ queueContext: { db, queue }, params: { n }, body, actor }) =>
      withQueueLock(db, queue, async (locked) => {
        const { tx } = locked;
        const letter = await letterAt(tx, queue, n);
        if (letter.redrivenAt !== null)
          throw new UserError('wrong-state', `Dead letter ${n} has been redriven already.`);
        const request = requestNumberOf(letter.entity ?? '');
        await recordAction(locked, 'redrive', { ...body, actor }, `redrove dead letter ${n}`, request);
        return letterView(tx, await redrive(tx, letter));
      }),
  });

  api.post(`${DEAD_LETTERS}/:n/dismiss`, {
    config: { role: 'admin' },
    schema: {
      summary: 'Close a dead letter without delivering it',
      params: Numbered,
      body: WithReason,
      response: { 200: DeadLetterView },
    },
    handler: ({ queueContext: { db, queue }, params: { n }, body, actor }) =>
      withQueueLock(db, queue, async (locked) => {
        const letter = await letterAt(locked.tx, queue, n);
        return letterView(locked.tx, await dismissDeadLetter(locked, letter, { ...body, actor }));
      }),
  });
};
