import type { Sql } from '@landq/database';
import { keyOf } from '@landq/planner';
import { type BuildWithJobs, jobThatRan, specOfJob } from '@landq/runs';
import type { JobRow } from '@landq/storage';
import { lengthSec } from './jobs';

/** The length of a request's last passes that came from a try, another change or an earlier candidate. `builds` are oldest first. */
export async function savedSecOf(db: Sql, builds: BuildWithJobs[]): Promise<number> {
  const lastPasses = new Map<string, { job: JobRow; isReused: boolean }>();
  for (const { build, jobs } of builds) {
    for (const job of jobs.filter(({ status }) => status === 'passed')) {
      const isReused = job.reusedFrom !== null || job.build !== build.n || build.tryN !== null;
      lastPasses.set(keyOf(specOfJob(job)), { job, isReused });
    }
  }
  let savedSec = 0;
  for (const { job, isReused } of lastPasses.values())
    if (isReused) savedSec += lengthSec(await jobThatRan(db, job));
  return savedSec;
}
