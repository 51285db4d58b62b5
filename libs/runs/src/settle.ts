import { CHANNELS, isFailure } from '@landq/contracts';
import { repeatAfter, type Repeats } from '@landq/planner';
import { notify } from '@landq/platform-publish';
import {
  type BuildRow,
  findJobs,
  findSameJob,
  getBuild,
  type JobRow,
  type LockedQueue,
  updateBuild,
  updateJob,
} from '@landq/storage';
import { emitBuildEvent, followJob, isOpen } from './build-status';
import { jobId, type JobResult, type ReadyJob } from './job';
import { repeatJob } from './queueing';

interface Settlement {
  /** The status to store. */
  status: JobResult['status'];
  /** `none` is CI's answer that it has no verdict. A job that landq stopped or lost hold of was `interrupted`. */
  verdict: 'passed' | 'failed' | 'none' | 'interrupted';
  /** If it is set, the result does not count, and the job is repeated with these counts. */
  repeats?: Repeats;
}

/** Decides whether a result counts, or its job is repeated. */
function settle(job: JobRow, result: JobResult, retries: number): Settlement {
  const { status } = result;
  // A failure after the job was told to stop may have been caused by the stop.
  if (job.status === 'stopping') return { status: 'cancelled', verdict: 'interrupted' };
  if (status === 'passed') return { status, verdict: 'passed' };
  if (status === 'conflict') return { status, verdict: 'failed' };

  const repeats = repeatAfter('no-verdict', job.repeats, retries);
  if (result.noVerdict || (status === 'cancelled' && job.status === 'running'))
    return { status, verdict: 'none', repeats };
  if (!isFailure(status)) return { status, verdict: 'interrupted' };
  // A command that is killed, or finds no space, in its repeat too may be causing that itself.
  if (result.doubt === 'outside-cause' && repeats) return { status: 'lost', verdict: 'none', repeats };
  const ending = result.runAgain ? 'flake' : 'failure';
  return { status, verdict: 'failed', repeats: repeatAfter(ending, job.repeats, retries) };
}

/** What the end of a job means, for the line, a try and a validation alike. */
export interface JobEnd {
  /** The job as it is now stored. */
  job: JobRow;
  verdict: Settlement['verdict'];
  /** The builds that it has ended. It is empty if the job is being repeated, since a new build then takes over. */
  builds: BuildRow[];
}

/** Frees an open job's slot and records its result. A result that does not count yet is repeated in the same slot. */
export async function endJob(
  locked: LockedQueue,
  open: JobRow,
  result: JobResult,
  retries = 0,
): Promise<JobEnd> {
  const { tx, queue, now } = locked;
  const { status, verdict, repeats } = settle(open, result, retries);
  const isOfLine = open.kind === 'build' && open.tryN === null;
  const standing = isOfLine && verdict !== 'interrupted' && !repeats ? open.standing : 'retired';
  const {
    url = open.url,
    settings = open.settings,
    batches = open.batches,
    detail = null,
    reusedFrom = null,
  } = result;
  const changes = {
    status,
    standing,
    url,
    settings,
    batches,
    // Its runner cannot tell a stop that was asked for from a lost lease.
    detail: open.status === 'stopping' && result.status === 'lost' ? null : detail,
    reusedFrom,
    leaseUntil: null,
    endedAt: Math.min(result.endedAt ?? now, now),
  };
  await updateJob(tx, open, changes);
  const job = { ...open, ...changes };
  const builds = await followJob(locked, job);
  if (!repeats) return { job, verdict, builds };

  // A later build of the line may list the job too, but has another candidate.
  const own = await getBuild(tx, queue, job.build, job.kind);
  const isSame = ({ targetSha, batches }: BuildRow): boolean =>
    targetSha === own.targetSha && batches.join() === own.batches.join();
  // A try that has given its jobs to the line still waits for the result of its own build.
  const repeated = builds.find(({ tryN }) => tryN !== null) ?? builds.findLast(isSame) ?? own;
  await repeatJob(locked, repeated, open, { repeats, hasSlot: true });
  return { job, verdict, builds: [] };
}

/**
 * Stops a job that is no longer wanted. If CI never got it, it ends at once, and that end is returned. Otherwise it keeps
 * its slot until its runner has seen it stop. CI may start as soon as the branch is pushed.
 */
export async function stopJob(locked: LockedQueue, job: JobRow): Promise<JobEnd | undefined> {
  if (!isOpen(job) || job.status === 'stopping') return undefined;
  if (job.status !== 'running' && !job.refOnRemote) return endJob(locked, job, { status: 'cancelled' });
  await updateJob(locked.tx, job, { status: 'stopping' });
  notify(locked.tx, CHANNELS.jobStopping, jobId(job));
  await followJob(locked, { ...job, status: 'stopping' });
  return undefined;
}

/** Stops what is left of a try's build or a validation, apart from the jobs that the line has taken over. */
export async function stopJobsOf(locked: LockedQueue, build: BuildRow): Promise<void> {
  if (build.jobs.length === 0 && build.endedAt === null)
    await closeBuild(locked, build, { status: 'cancelled' });
  for (const job of await findJobs(locked.tx, locked.queue, build.jobs))
    if (job.tryN === build.tryN) await stopJob(locked, job);
}

/** Ends a build for a cause of its own, which none of its jobs gives. */
export async function closeBuild(
  locked: LockedQueue,
  build: BuildRow,
  ending: Pick<BuildRow, 'status'> & Partial<Pick<BuildRow, 'detail' | 'conflict'>>,
): Promise<BuildRow> {
  const changes = { ...ending, endedAt: locked.now };
  await updateBuild(locked.tx, build, changes);
  emitBuildEvent(locked, { ...build, ...changes });
  return { ...build, ...changes };
}

/** What a runner may store about a job while it starts it. Outside CI may get other commits, with the same content. */
export type StartChanges = Partial<
  Pick<JobRow, 'owner' | 'ref' | 'refOnRemote' | 'deadline' | 'headSha' | 'baseSha' | 'workflowReruns'>
> & {
  status?: 'running';
};

/** Stores what a job tests, along with `changes`. Returns false and stores nothing if it is no longer queued. */
export async function updateIfQueued(
  locked: LockedQueue,
  job: ReadyJob,
  changes: StartChanges,
): Promise<boolean> {
  const stored = await findSameJob(locked.tx, job);
  if (stored?.status !== 'queued') return false;
  const starts = changes.status === 'running';
  const { headSha, baseSha, ci } = job;
  const values = {
    headSha,
    baseSha,
    settings: ci.settings,
    ...changes,
    startedAt: starts ? locked.now : null,
  };
  await updateJob(locked.tx, job, values);
  if (starts) await followJob(locked, { ...stored, ...values });
  return true;
}
