import { deleteInSteps, forceIndex, queryOn, type Sql, type Tx } from '@landq/database';
import type { Generated } from 'kysely';

export interface Message {
  seq: number;
  topic: string;
  queue: string;
  id: string;
  /** JSON text, kept exactly as it was published. The topic's schema parses it on delivery. */
  payload: string;
  state: 'pending' | 'consumed' | 'dead';
  /** How many deliveries failed. */
  attempts: number;
  /** How many of those failed with a permanent fault. */
  failures: number;
  fault: string | null;
  createdAt: number;
  dueAt: number;
  /** Null exactly while the message is pending. */
  endedAt: number | null;
}

type Defaulted = 'seq' | 'state' | 'attempts' | 'failures';
type MessagesTable = Omit<Message, Defaulted> & { [Name in Defaulted]: Generated<Message[Name]> };

const query = queryOn<{ messages: MessagesTable }>;

const selectPending = (db: Sql) =>
  query(db).selectFrom(forceIndex('messages', 'unended')).where('endedAt', 'is', null);

const MAX_BACKOFF_MS = 9_000;

/** The cap keeps retries at most 10 s apart, including the time that delivery takes. */
export const backoffMs = (attempts: number): number => Math.min(MAX_BACKOFF_MS, 100 * 2 ** (attempts - 1));

export const findPendingMessage = (
  db: Sql,
  queue: string,
  seq: number,
): Promise<Pick<Message, 'id' | 'payload'> | undefined> =>
  query(db)
    .selectFrom('messages')
    .select(['id', 'payload'])
    .where((eb) => eb.and({ queue, seq, state: 'pending' }))
    .executeTakeFirst();

export const findMessage = (
  db: Sql,
  { topic, queue, id }: Pick<Message, 'topic' | 'queue' | 'id'>,
): Promise<Message | undefined> =>
  query(db)
    .selectFrom('messages')
    .selectAll()
    .where((eb) => eb.and({ topic, queue, id }))
    .executeTakeFirst();

export const lockMessage = (tx: Tx, seq: number): Promise<Message | undefined> =>
  query(tx).selectFrom('messages').selectAll().where('seq', '=', seq).forUpdate().executeTakeFirst();

export async function updateMessage(db: Sql, seq: number, changes: Partial<Message>): Promise<void> {
  await query(db).updateTable('messages').set(changes).where('seq', '=', seq).execute();
}

/** Stores a message as new, in place of any earlier one with its ID, and returns its number. */
export async function replaceMessage(
  tx: Tx,
  { topic, queue, id, payload }: Pick<Message, 'topic' | 'queue' | 'id' | 'payload'>,
): Promise<number> {
  const now = Date.now();
  await query(tx)
    .deleteFrom('messages')
    .where((eb) => eb.and({ topic, queue, id }))
    .execute();
  const { insertId } = await query(tx)
    .insertInto('messages')
    .values({ topic, queue, id, payload, createdAt: now, dueAt: now })
    .executeTakeFirstOrThrow();
  return Number(insertId);
}

/**
 * Returns whether any of the messages was still pending. After a restore, the row that now has the number may differ
 * from the message that was handled, and then nothing is marked.
 */
export async function markConsumed(
  db: Sql,
  seqs: number[],
  copy?: Pick<Message, 'id' | 'payload'>,
): Promise<boolean> {
  let update = query(db)
    .updateTable('messages')
    .set({ state: 'consumed', endedAt: Date.now() })
    .where('seq', 'in', seqs)
    .where('state', '=', 'pending');
  if (copy) update = update.where('id', '=', copy.id).where('payload', '=', copy.payload);
  return (await update.executeTakeFirstOrThrow()).numUpdatedRows > 0;
}

/** The numbers of a queue's pending messages on one topic, oldest first. */
export async function pendingSeqs(db: Sql, topic: string, queue: string): Promise<number[]> {
  const rows = await selectPending(db)
    .select('seq')
    .where((eb) => eb.and({ topic, queue }))
    .orderBy('seq')
    .execute();
  return rows.map((row) => row.seq);
}

export async function listTopicsWithPendingMessages(db: Sql): Promise<string[]> {
  return (await selectPending(db).select('topic').distinct().execute()).map(({ topic }) => topic);
}

export const listOverdueMessages = (
  db: Sql,
  topic: string,
  dueBefore: number,
): Promise<Pick<Message, 'queue' | 'seq'>[]> =>
  selectPending(db)
    .select(['queue', 'seq'])
    .where('topic', '=', topic)
    .where('dueAt', '<', dueBefore)
    .orderBy('seq')
    .limit(1_000)
    .execute();

/** How many of a queue's messages are pending, and when the oldest was published. */
export const summarizePendingMessages = (
  db: Sql,
  queue: string,
): Promise<{ count: number; oldestAt: number | null }> =>
  selectPending(db)
    .select(({ fn }) => [
      fn.countAll<number>().as('count'),
      fn.min<number | null>('createdAt').as('oldestAt'),
    ])
    .where('queue', '=', queue)
    .executeTakeFirstOrThrow();

/** It deletes by age alone, so it keeps up however busy a queue is. */
export const deleteEndedMessages = (db: Sql, before: number): Promise<void> =>
  deleteInSteps(query(db).deleteFrom('messages').where('endedAt', '<', before));

export const listMessages = (db: Sql, queue: string, before: number, limit: number): Promise<Message[]> =>
  query(db)
    .selectFrom('messages')
    .selectAll()
    .where('queue', '=', queue)
    .where('seq', '<', before)
    .orderBy('seq', 'desc')
    .limit(limit)
    .execute();

/** The last fault of the oldest message that is being retried on these topics. */
export async function currentFault(db: Sql, queue: string, topics: string[]): Promise<string | undefined> {
  const oldest = await selectPending(db)
    .select('fault')
    .where('topic', 'in', topics)
    .where('queue', '=', queue)
    .where('fault', 'is not', null)
    .orderBy('seq')
    .limit(1)
    .executeTakeFirst();
  return oldest?.fault ?? undefined;
}
