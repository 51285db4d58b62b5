import { deleteInSteps, json, type Sql, type TableOf } from '@landq/database';
import type { Generated } from 'kysely';
import { z } from 'zod';
import { query, readAll } from '../query';

/** A time in which requests could not land, through no fault of their own. One that goes on is in the queue's row. */
export const Standstill = z.object({
  cause: z.enum(['pause', 'freeze', 'red-target', 'outage']),
  since: z.number(),
  /** If set, it holds only the requests below this priority. */
  allowPriority: z.number().optional(),
  /** If set, it holds only the requests in these scopes. */
  scopes: z.array(z.string()).optional(),
});
export type Standstill = z.output<typeof Standstill>;

const Columns = z.object({ queue: z.string(), data: json(Standstill), endedAt: z.number() });

declare module '../query' {
  interface Tables {
    standstills: TableOf<typeof Columns> & { id: Generated<number> };
  }
}

export async function insertStandstill(
  db: Sql,
  queue: string,
  data: Standstill,
  endedAt: number,
): Promise<void> {
  await query(db).insertInto('standstills').values(Columns.encode({ queue, data, endedAt })).execute();
}

export async function listStandstillsAfter(
  db: Sql,
  queue: string,
  after: number,
): Promise<(Standstill & { until: number })[]> {
  const rows = query(db)
    .selectFrom('standstills')
    .selectAll()
    .where('queue', '=', queue)
    .where('endedAt', '>', after);
  return (await readAll(Columns, rows)).map(({ data, endedAt }) => ({ ...data, until: endedAt }));
}

export const deleteOldStandstills = (db: Sql, queue: string, before: number): Promise<void> =>
  deleteInSteps(query(db).deleteFrom('standstills').where('queue', '=', queue).where('endedAt', '<', before));
