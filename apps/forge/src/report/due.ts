import type { ForgeContext } from '@landq/queue';
import {
  ensureDuePullReports,
  findLinkedRequests,
  listRequestPulls,
  type PullReportRow,
} from '@landq/storage';
import type { PullEntry } from './summary';

export interface Due {
  report: PullReportRow;
  /** Oldest first. */
  entries: PullEntry[];
}

/** The pull requests that have a request in flight, an ending not yet reported, or a command not yet answered. */
export async function loadDue({ db, queue }: ForgeContext): Promise<Due[]> {
  const reports = await ensureDuePullReports(db, queue);
  const pulls = reports.map(({ pull }) => pull);
  if (pulls.length === 0) return [];

  const links = await listRequestPulls(db, queue, pulls);
  const rows = await findLinkedRequests(db, queue, links);
  const byNumber = new Map(rows.map((row) => [row.n, row]));
  const entries = new Map<number, PullEntry[]>(pulls.map((pull) => [pull, []]));
  for (const link of links) {
    const request = byNumber.get(link.request);
    if (request) entries.get(link.pull)?.push({ link, request });
  }

  return reports.map((report) => ({ report, entries: entries.get(report.pull) ?? [] }));
}
