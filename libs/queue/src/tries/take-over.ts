import type { QueueConfig } from '@landq/config';
import { isOpen } from '@landq/runs';
import {
  findBuild,
  findBuilds,
  findJobs,
  findLastMoveTo,
  type JobRow,
  type LockedQueue,
  shareBuildWith,
  type TryRow,
  updateJobs,
} from '@landq/storage';
import { hasExpired, ranUnder } from '../jobs';

/**
 * Gives the line those jobs of a try that have passed or may yet pass, as jobs of `batch` alone on the commit that was
 * tried. The planner and the gate then judge them as they judge any other. A failure stays behind, so it rejects nothing.
 */
export async function takeOverJobs(
  { tx, queue, now }: LockedQueue,
  config: QueueConfig,
  tried: TryRow,
  batch: number,
): Promise<void> {
  const build = tried.build === null ? undefined : await findBuild(tx, queue, tried.build);
  const move = build && (await findLastMoveTo(tx, queue, build.targetSha));
  if (!build || !move) return;

  const isCurrent = ranUnder(config);
  const isOfUse = (job: JobRow): boolean =>
    job.status === 'passed'
      ? isCurrent(job) && !hasExpired(config, job, now)
      : isOpen(job) && job.status !== 'stopping' && job.standing !== 'retired';
  const jobs = (await findJobs(tx, queue, build.jobs)).filter((job) => job.tryN !== null && isOfUse(job));
  if (jobs.length === 0) return;

  const builds = await findBuilds(tx, queue, [build.n, ...jobs.map((job) => job.build)]);
  for (const each of builds.values()) await shareBuildWith(tx, each, batch);
  await updateJobs(
    tx,
    queue,
    jobs.map(({ n }) => n),
    { tryN: null, batches: [batch], vouches: 1, targetVersion: move.version, standing: 'open' },
  );
}
