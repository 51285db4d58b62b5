import type { Sql } from '@landq/database';
import { type JobRow, listAlikeJobsOf } from '@landq/storage';

/** A job that took an earlier result has no log or artifacts of its own. This returns the job that has them. */
export async function jobThatRan(db: Sql, job: JobRow): Promise<JobRow> {
  if (job.reusedFrom === null) return job;
  const earlier = await listAlikeJobsOf(db, job, [job.reusedFrom]);
  return earlier.findLast(({ status }) => status === 'passed') ?? job;
}
