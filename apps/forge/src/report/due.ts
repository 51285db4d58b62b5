import { type ForgeRepository, requestsNumbered } from '@landq/queue';
import { type PullReportRow, pullReports, requestPulls } from '@landq/storage';
import type { Stay } from './story';

export interface Due {
  report: PullReportRow;
  /** Oldest first. */
  stays: Stay[];
}

/** The pull requests that have a request in flight, an end not yet told, or a command not yet answered. */
export async function loadDue({ db, queue }: ForgeRepository): Promise<Due[]> {
  const due = await db.rows<{ pull: number }>(
    `SELECT pull FROM request_pulls WHERE queue = ? AND settled_at IS NULL
     UNION SELECT pull FROM pull_reports WHERE queue = ? AND reply_due = TRUE`,
    [queue, queue],
  );
  const pulls = due.map(({ pull }) => pull);
  if (pulls.length === 0) return [];
  await db.run(
    'INSERT INTO pull_reports (queue, pull, updated_at) VALUES ? ON DUPLICATE KEY UPDATE pull = pull',
    [pulls.map((pull) => [queue, pull, 0])],
  );

  const theirs = 'WHERE queue = ? AND pull IN (?)';
  const links = await requestPulls.select(db, `${theirs} ORDER BY request`, [queue, pulls]);
  const rows = await requestsNumbered(
    db,
    queue,
    links.map(({ request }) => request),
  );
  const byNumber = new Map(rows.map((row) => [row.n, row]));
  const stays = new Map<number, Stay[]>(pulls.map((pull) => [pull, []]));
  for (const link of links) {
    const request = byNumber.get(link.request);
    if (request) stays.get(link.pull)?.push({ link, request });
  }
  const reports = await pullReports.select(db, `${theirs} ORDER BY updated_at, pull`, [queue, pulls]);
  return reports.map((report) => ({ report, stays: stays.get(report.pull) ?? [] }));
}
