import { flag, type Sql, type TableOf } from '@landq/database';
import { z } from 'zod';
import { query, readAll } from '../query';
import { defineTable } from '../table';

/** What landq's comment and status on a pull request last said. */
const Columns = z.object({
  queue: z.string(),
  pull: z.number(),
  commentId: z.number().nullable(),
  commentHash: z.string().nullable(),
  statusHash: z.string().nullable(),
  expectedAt: z.number().nullable(),
  /** Schema 5 stored here why a command was not carried out. It is posted if it is still due. */
  reply: z.string().nullable(),
  repliedAt: z.number().nullable(),
  replyDue: flag,
  updatedAt: z.number(),
});
export type PullReportRow = z.output<typeof Columns>;

declare module '../query' {
  interface Tables {
    pullReports: TableOf<typeof Columns, 'replyDue'>;
  }
}

const table = defineTable('pullReports', Columns);

export const updatePullReport = (
  db: Sql,
  { queue, pull }: PullReportRow,
  changes: Partial<PullReportRow>,
): Promise<void> => table.update(db, { queue, pull }, changes);

/**
 * The reports of the pull requests that have an unsettled request or a reply due, least recently written first.
 * It adds the rows that are missing.
 */
export async function ensureDuePullReports(db: Sql, queue: string): Promise<PullReportRow[]> {
  const withReplyDue = query(db)
    .selectFrom('pullReports')
    .select('pull')
    .where((eb) => eb.and({ queue, replyDue: true }));
  const due = await query(db)
    .selectFrom('requestPulls')
    .select('pull')
    .where('queue', '=', queue)
    .where('settledAt', 'is', null)
    .union(withReplyDue)
    .execute();
  const pulls = due.map(({ pull }) => pull);
  if (pulls.length === 0) return [];

  await query(db)
    .insertInto('pullReports')
    .values(pulls.map((pull) => ({ queue, pull, updatedAt: 0 })))
    .onDuplicateKeyUpdate((eb) => ({ pull: eb.ref('pull') }))
    .execute();
  const reports = table.select(db, { queue }).where('pull', 'in', pulls);
  return readAll(Columns, reports.orderBy('updatedAt').orderBy('pull'));
}

/** If such a pull request is submitted again, its comment is found again by the marker in its text. */
export async function deleteOldPullReports(db: Sql, queue: string, before: number): Promise<void> {
  await query(db)
    .deleteFrom('pullReports')
    .where((eb) => eb.and({ queue, replyDue: false }))
    .where('updatedAt', '<', before)
    .where('pull', 'not in', query(db).selectFrom('requestPulls').select('pull').where('queue', '=', queue))
    .execute();
}
