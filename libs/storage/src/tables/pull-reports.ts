import { flag, type Sql, type TableOf } from '@landq/database';
import { z } from 'zod';
import { query, readAll } from '../query';

/** What landq's comment and status on a pull request last said. */
const Columns = z.object({
  queue: z.string(),
  pull: z.number(),
  commentId: z.number().nullable(),
  commentHash: z.string().nullable(),
  statusHash: z.string().nullable(),
  expectedAt: z.number().nullable(),
  /** The reply to a command that was not carried out. */
  reply: z.string().nullable(),
  repliedAt: z.number().nullable(),
  /** A command has come since the comment was last written. */
  replyDue: flag,
  updatedAt: z.number(),
});
export type PullReportRow = z.output<typeof Columns>;

declare module '../query' {
  interface Tables {
    pullReports: TableOf<typeof Columns, 'replyDue'>;
  }
}

export async function updatePullReport(
  db: Sql,
  { queue, pull }: PullReportRow,
  changes: Partial<PullReportRow>,
): Promise<void> {
  await query(db)
    .updateTable('pullReports')
    .set(changes)
    .where((eb) => eb.and({ queue, pull }))
    .execute();
}

/** Records that a command was read. `reply` says why it was not carried out, and is null if it was. */
export async function storeCommandReply(
  db: Sql,
  queue: string,
  pull: number,
  reply: string | null,
): Promise<void> {
  const now = Date.now();
  const due = { reply, repliedAt: now, replyDue: true };
  await query(db)
    .insertInto('pullReports')
    .values({ queue, pull, ...due, updatedAt: now })
    .onDuplicateKeyUpdate(due)
    .execute();
}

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
  const reports = query(db)
    .selectFrom('pullReports')
    .selectAll()
    .where('queue', '=', queue)
    .where('pull', 'in', pulls);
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
