import type { Sql } from '@landq/database';
import type { Outlook } from '@landq/planner';
import { logExcerpt } from '@landq/runs';
import type { JobRow, QueueRow } from '@landq/storage';

const LINES = 4;
const MAX_LENGTH = 400;

/** If a queue's target is red and has never passed, this gives the last words of each job that shows it, by its number. */
export async function readFirstFailures(
  db: Sql,
  { passedAt, landedCount }: QueueRow,
  jobs: JobRow[],
  batches: Map<number, Outlook>,
): Promise<Map<number, string>> {
  const failures = new Map<number, string>();
  // One job may have passed while another never has.
  if (passedAt !== null && landedCount > 0) return failures;
  const red = new Set([...batches.values()].map(({ wait }) => wait.on === 'red-target' && wait.job));
  for (const job of jobs.filter(({ n }) => red.has(n))) {
    const lines = (await logExcerpt(db, job)).split('\n').filter((line) => line.trim());
    failures.set(job.n, lines.slice(-LINES).join(' ').slice(-MAX_LENGTH));
  }
  return failures;
}
