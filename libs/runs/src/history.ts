import type { Sql } from '@landq/database';
import {
  findBuild,
  type JobRow,
  listAlikeJobsOf,
  listBuildsOfCommits,
  listBuildsOfTree,
  listLatestAlikeJobs,
} from '@landq/storage';

/** Every run of the same job on the same tree, oldest first. It includes this one. */
export async function runsOnSameTree(db: Sql, job: JobRow): Promise<JobRow[]> {
  const build = await findBuild(db, job.queue, job.build, job.kind);
  // A restore from a backup may have erased the build while its job was being started.
  if (!build) return [job];
  const { queue, commitN, tree } = build;
  const builds =
    commitN !== null
      ? await listBuildsOfCommits(db, queue, commitN, commitN)
      : await listBuildsOfTree(db, queue, tree ?? '');
  if (builds.length <= 1) return [job];
  return listAlikeJobsOf(
    db,
    job,
    builds.map(({ n }) => n),
  );
}

/** The earlier runs of a job that have failed since it last passed on that tree, oldest first. */
export async function failuresSinceLastPass(db: Sql, job: JobRow): Promise<JobRow[]> {
  const earlier = (await runsOnSameTree(db, job)).filter(
    ({ n, settings }) => n < job.n && settings === job.settings,
  );
  const sincePass = earlier.slice(earlier.findLastIndex(({ status }) => status === 'passed') + 1);
  return sincePass.filter(({ status }) => status === 'failed');
}

/** A repeat is made as its job ends, so it is among the next few. */
const LATEST_JOBS = 50;

/** Whether a repeat of a failed job is about to take its branch over, or has done so. Its tree is not known yet. */
export async function isBeingRepeated(db: Sql, job: JobRow): Promise<boolean> {
  return (await listLatestAlikeJobs(db, job, LATEST_JOBS)).some(
    ({ n, endedAt, repeats, ref, batches }) =>
      n > job.n &&
      endedAt === null &&
      Object.keys(repeats).length > 0 &&
      batches.join() === job.batches.join() &&
      (ref ?? job.ref) === job.ref,
  );
}
