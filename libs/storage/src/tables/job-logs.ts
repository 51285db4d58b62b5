import { deleteInSteps, type Sql } from '@landq/database';
import { type Key, query } from '../query';

/** A piece of a job's log. `endOffset` is the position, in the whole log, just past its last byte. */
export interface LogChunk {
  endOffset: number;
  bytes: Buffer;
}

declare module '../query' {
  interface Tables {
    jobLogs: LogChunk & Key;
  }
}

/** Storing a chunk again is harmless, so a failed write can be repeated. */
export async function storeLogChunk(db: Sql, { queue, n }: Key, chunk: LogChunk): Promise<void> {
  await query(db)
    .replaceInto('jobLogs')
    .values({ queue, n, ...chunk })
    .execute();
}

/** The length of each job's log, by its number. A job that has written nothing is left out. */
export async function logLengths(db: Sql, queue: string, numbers: number[]): Promise<Map<number, number>> {
  if (numbers.length === 0) return new Map();
  const rows = await query(db)
    .selectFrom('jobLogs')
    .select(({ fn }) => ['n', fn.max<number>('endOffset').as('length')])
    .where('queue', '=', queue)
    .where('n', 'in', numbers)
    .groupBy('n')
    .execute();
  return new Map(rows.map(({ n, length }) => [n, length]));
}

/** The chunks that end after byte `from` and no later than byte `to`, in order. */
export const listLogChunks = (db: Sql, { queue, n }: Key, from: number, to: number): Promise<LogChunk[]> =>
  query(db)
    .selectFrom('jobLogs')
    .select(['endOffset', 'bytes'])
    .where((eb) => eb.and({ queue, n }))
    .where('endOffset', '>', from)
    .where('endOffset', '<=', to)
    .orderBy('endOffset')
    .execute();

export async function deleteLogChunksUpTo(db: Sql, { queue, n }: Key, offset: number): Promise<void> {
  await query(db)
    .deleteFrom('jobLogs')
    .where((eb) => eb.and({ queue, n }))
    .where('endOffset', '<=', offset)
    .execute();
}

export const deleteLogs = (db: Sql, queue: string, numbers: number[]): Promise<void> =>
  deleteInSteps(query(db).deleteFrom('jobLogs').where('queue', '=', queue).where('n', 'in', numbers));
