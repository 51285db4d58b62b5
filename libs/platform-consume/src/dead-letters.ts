import { deleteInSteps, flag, queryOn, type Sql, type TableOf } from '@landq/database';
import { z } from 'zod';
import { findMessage } from './ledger';

const Columns = z.object({
  n: z.number(),
  queue: z.string(),
  topic: z.string(),
  id: z.string(),
  /** The message's payload as text. It may be the very thing that could not be parsed. */
  payload: z.string(),
  error: z.string(),
  /** The entity that the failure named, if it named one. */
  entity: z.string().nullable(),
  /** What `dlq` did about it. */
  resolution: z.string().nullable(),
  /** It paused its queue, and resuming the queue delivers it again. */
  awaitsResume: flag,
  createdAt: z.number(),
  redrivenAt: z.number().nullable(),
  /** When it was dealt with. Until then it is open. */
  closedAt: z.number().nullable(),
  /** What closed it, unless that was a redrive. The ledger says what came of a redrive. */
  outcome: z.string().nullable(),
});
export type DeadLetter = z.output<typeof Columns>;

const query = queryOn<{ deadLetters: TableOf<typeof Columns, 'n' | 'awaitsResume'> }>;

const select = (db: Sql, queue: string) =>
  query(db).selectFrom('deadLetters').selectAll().where('queue', '=', queue);

const parseAll = (rows: unknown[]): DeadLetter[] => rows.map((row) => Columns.parse(row));

/** Returns the new dead letter's number. */
export async function insertDeadLetter(
  db: Sql,
  letter: Pick<DeadLetter, 'queue' | 'topic' | 'id' | 'payload' | 'error' | 'entity'>,
): Promise<number> {
  const { insertId } = await query(db)
    .insertInto('deadLetters')
    .values({ ...letter, createdAt: Date.now() })
    .executeTakeFirstOrThrow();
  return Number(insertId);
}

export const findDeadLetter = async (db: Sql, queue: string, n: number): Promise<DeadLetter | undefined> =>
  parseAll(await select(db, queue).where('n', '=', n).execute())[0];

export const listDeadLetters = async (
  db: Sql,
  queue: string,
  before: number,
  limit: number,
  state?: 'open' | 'closed',
): Promise<DeadLetter[]> =>
  parseAll(
    await select(db, queue)
      .$if(state !== undefined, (rows) => rows.where('closedAt', state === 'open' ? 'is' : 'is not', null))
      .where('n', '<', before)
      .orderBy('n', 'desc')
      .limit(limit)
      .execute(),
  );

export const listOpenDeadLetters = async (db: Sql, queue: string): Promise<DeadLetter[]> =>
  parseAll(await select(db, queue).where('closedAt', 'is', null).execute());

export const listDeadLettersAwaitingResume = async (db: Sql, queue: string): Promise<DeadLetter[]> =>
  parseAll(await select(db, queue).where('awaitsResume', '=', true).orderBy('n').execute());

export async function countOpenDeadLetters(db: Sql, queue: string): Promise<number> {
  const { count } = await query(db)
    .selectFrom('deadLetters')
    .select(({ fn }) => fn.countAll<number>().as('count'))
    .where('queue', '=', queue)
    .where('closedAt', 'is', null)
    .executeTakeFirstOrThrow();
  return count;
}

export async function updateDeadLetter(
  db: Sql,
  { queue, n }: DeadLetter,
  changes: Partial<Pick<DeadLetter, 'resolution' | 'awaitsResume' | 'redrivenAt' | 'closedAt' | 'outcome'>>,
): Promise<void> {
  await query(db)
    .updateTable('deadLetters')
    .set(changes)
    .where((eb) => eb.and({ queue, n }))
    .execute();
}

/** Says how a dead letter was dealt with. It is null for an open one. */
export async function outcomeOfDeadLetter(db: Sql, letter: DeadLetter): Promise<string | null> {
  const { queue, n, topic, id, redrivenAt, outcome } = letter;
  if (outcome !== null || redrivenAt === null) return outcome;
  const [next] = await select(db, queue)
    .where((eb) => eb.and({ topic, id }))
    .where('n', '>', n)
    .orderBy('n')
    .limit(1)
    .execute();
  if (next) return `It was redriven, and failed again as dead letter ${next.n}.`;
  // A message leaves the ledger only after it has ended, and one that died has left a later letter.
  const message = await findMessage(db, letter);
  if (message?.state !== 'pending') return 'It was redriven, and delivered.';
  return `It was redriven, and is waiting to be delivered${message.fault ? `: ${message.fault}` : '.'}`;
}

export const deleteResolvedDeadLetters = (db: Sql, queue: string, before: number): Promise<void> =>
  deleteInSteps(
    query(db)
      .deleteFrom('deadLetters')
      .where((eb) => eb.and({ queue, awaitsResume: false }))
      .where('createdAt', '<', before)
      .where('resolution', 'is not', null),
  );
