import { TryResult } from '@landq/contracts';
import { deleteInSteps, encoderOf, flag, json, mustExist, type Sql, type TableOf } from '@landq/database';
import { z } from 'zod';
import { type Key, query, readAll, readOne } from '../query';
import { PinnedChange } from './requests';

/** Changes that are built on the target and not landed. */
const Columns = z.object({
  queue: z.string(),
  n: z.number(),
  changes: json(z.array(PinnedChange)),
  /** The hash of the changes' commits, as a request has it. Tries from before schema 30 have none. */
  shasHash: z.string().nullable(),
  actor: z.string(),
  /** For an early build: the held request that it is for. It ends with no result if that gets its place first. */
  request: z.number().nullable(),
  /** The hosted agent that is told of the result. */
  agentId: z.string().nullable(),
  /** The pull request that is told of the result, and the ID of the `/try` that was written there. */
  pull: z.number().nullable(),
  command: z.string().nullable(),
  /** It is null while the try waits for a slot. */
  build: z.number().nullable(),
  result: json(TryResult).nullable(),
  /** The pull request has not been told the result yet. */
  answerDue: flag,
  createdAt: z.number(),
  endedAt: z.number().nullable(),
});
export type TryRow = z.output<typeof Columns>;

declare module '../query' {
  interface Tables {
    tries: TableOf<typeof Columns>;
  }
}

const encode = encoderOf(Columns);
const select = (db: Sql, queue: string) =>
  query(db).selectFrom('tries').selectAll().where('queue', '=', queue);

export async function insertTry(db: Sql, row: TryRow): Promise<void> {
  await query(db).insertInto('tries').values(encode(row)).execute();
}

export async function updateTry(db: Sql, { queue, n }: Key, changes: Partial<TryRow>): Promise<void> {
  await query(db)
    .updateTable('tries')
    .set(encode(changes))
    .where((eb) => eb.and({ queue, n }))
    .execute();
}

export const findTry = (db: Sql, queue: string, n: number): Promise<TryRow | undefined> =>
  readOne(Columns, select(db, queue).where('n', '=', n));

export const getTry = async (db: Sql, queue: string, n: number): Promise<TryRow> =>
  mustExist(await findTry(db, queue, n), 'tries', queue, n);

export const findTryByCommand = (db: Sql, queue: string, command: string): Promise<TryRow | undefined> =>
  readOne(Columns, select(db, queue).where('command', '=', command));

/** The tries of these very commits, newest first. */
export const listTriesOfShas = (db: Sql, queue: string, shasHash: string): Promise<TryRow[]> =>
  readAll(Columns, select(db, queue).where('shasHash', '=', shasHash).orderBy('n', 'desc'));

/** Oldest first. */
export const listOpenTries = (db: Sql, queue: string): Promise<TryRow[]> =>
  readAll(Columns, select(db, queue).where('endedAt', 'is', null).orderBy('n'));

export const listTriesToAnswer = (db: Sql, queue: string): Promise<TryRow[]> =>
  readAll(Columns, select(db, queue).where('answerDue', '=', true).orderBy('n'));

export async function deleteOldTries(db: Sql, queue: string, before: number): Promise<void> {
  await deleteInSteps(query(db).deleteFrom('tries').where('queue', '=', queue).where('endedAt', '<', before));
}
