import type { Sql } from '@landq/database';
import {
  findBuild,
  type JobRow,
  listAlikeJobsOf,
  listBuildsOfCommits,
  listBuildsOfTree,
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
