import { configOfJob, type JobConfig } from '@landq/config';
import { scopesReadBy } from '@landq/planner';
import { type BuildRow, findJobs, type JobRow } from '@landq/storage';
import { settleUnpushedBranch } from './branch';
import { finishJob, type JobOwner, type JobResult, type ReadyBuild, type ReadyJob, specOfJob } from './job';
import type { JobWorker } from './runner';
import { runnerFor } from './runners';

/** The jobs that a message asks a worker to start: the one that it names, or else all of the build's that have a slot. */
export async function jobsToStart(owner: JobOwner, build: BuildRow, named?: number): Promise<JobRow[]> {
  const listed = await findJobs(owner.queueContext.db, build.queue, named ? [named] : build.jobs);
  const own = listed.filter((job) => job.build === build.n && job.kind === build.kind);
  for (const job of own) if (job.status === 'stopping') await settleUnpushedBranch(owner, job);
  return own.filter(({ status }) => status === 'queued');
}

const scopesOf = ({ rule }: JobConfig, job: JobRow): readonly string[] =>
  rule ? scopesReadBy(rule, specOfJob(job)) : job.covers;

/**
 * Hands jobs to their runners, side by side. `review` may first give a job its result, so that it need not run, or give
 * back the job with other scopes.
 */
export async function startJobs(
  owner: JobOwner,
  build: ReadyBuild,
  jobs: JobRow[],
  worker: JobWorker,
  review: (job: ReadyJob) => Promise<ReadyJob | JobResult> = async (job) => job,
): Promise<void> {
  async function start(row: JobRow): Promise<void> {
    const ci = configOfJob(owner.configs, row);
    if (!ci) return finishJob(owner, row, { status: 'lost', detail: 'the config no longer has this job' });
    const reviewed = await review({ ...row, ...build, ci, scopes: scopesOf(ci, row) });
    if ('ci' in reviewed) return runnerFor(ci).start(owner, reviewed, worker);
    await finishJob(owner, row, { ...reviewed, settings: ci.settings });
  }
  // All must have settled before the message is tried again.
  const starts = jobs.map(start);
  await Promise.allSettled(starts);
  await Promise.all(starts);
}
