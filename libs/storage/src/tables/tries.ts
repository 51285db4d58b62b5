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
  actor: z.string(),
  /** The pull request on which `/try` was written, and the ID of that command. */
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

/** Oldest first. */
export const listOpenTries = (db: Sql, queue: string): Promise<TryRow[]> =>
  readAll(Columns, select(db, queue).where('endedAt', 'is', null).orderBy('n'));

export const listTriesToAnswer = (db: Sql, queue: string): Promise<TryRow[]> =>
  readAll(Columns, select(db, queue).where('answerDue', '=', true).orderBy('n'));

export async function deleteOldTries(db: Sql, queue: string, before: number): Promise<void> {
  await deleteInSteps(query(db).deleteFrom('tries').where('queue', '=', queue).where('endedAt', '<', before));
}
