import { deleteInSteps, type Sql } from '@landq/database';
import { query } from '../query';
import type { RunKey, RunKind } from './runs';

/** A piece of a run's log. `endOffset` is the position, in the whole log, just past its last byte. */
export interface LogChunk {
  endOffset: number;
  bytes: Buffer;
}

declare module '../query' {
  interface Tables {
    logChunks: LogChunk & { queue: string; run: string };
  }
}

const nameOf = (kind: RunKind, n: number): string => `${kind}/${n}`;
const keyOf = ({ kind, queue, n }: RunKey) => ({ queue, run: nameOf(kind, n) });

const select = (db: Sql, run: RunKey) =>
  query(db)
    .selectFrom('logChunks')
    .where((eb) => eb.and(keyOf(run)));

/** Storing a chunk again is harmless, so a failed write can be repeated. */
export async function storeLogChunk(db: Sql, run: RunKey, chunk: LogChunk): Promise<void> {
  await query(db)
    .replaceInto('logChunks')
    .values({ ...keyOf(run), ...chunk })
    .execute();
}

export async function logLength(db: Sql, run: RunKey): Promise<number> {
  const { length } = await select(db, run)
    .select(({ fn }) => fn.max<number | null>('endOffset').as('length'))
    .executeTakeFirstOrThrow();
  return length ?? 0;
}

/** The chunks that end after byte `from` and no later than byte `to`, in order. */
export const listLogChunks = (db: Sql, run: RunKey, from: number, to: number): Promise<LogChunk[]> =>
  select(db, run)
    .select(['endOffset', 'bytes'])
    .where('endOffset', '>', from)
    .where('endOffset', '<=', to)
    .orderBy('endOffset')
    .execute();

export async function deleteLogChunksUpTo(db: Sql, run: RunKey, offset: number): Promise<void> {
  await query(db)
    .deleteFrom('logChunks')
    .where((eb) => eb.and(keyOf(run)))
    .where('endOffset', '<=', offset)
    .execute();
}

export function deleteLogs(db: Sql, kind: RunKind, queue: string, numbers: number[]): Promise<void> {
  const names = numbers.map((n) => nameOf(kind, n));
  return deleteInSteps(
    query(db).deleteFrom('logChunks').where('queue', '=', queue).where('run', 'in', names),
  );
}
