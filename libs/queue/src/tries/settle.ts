import { isFailure, shortSha, type TryResult } from '@landq/contracts';
import type { Sql } from '@landq/database';
import { type JobEnd, repeatJob, stopJobsOf } from '@landq/runs';
import {
  type BuildRow,
  getTry,
  type JobRow,
  listOpenTries,
  type LockedQueue,
  updateTry,
} from '@landq/storage';
import { reasonForFailure } from '../failure';

async function resultOf(db: Sql, build: BuildRow, job?: JobRow): Promise<TryResult> {
  const base = `the target at ${shortSha(build.targetSha)}`;
  if (build.status === 'passed') return { status: 'passed', message: `Build ${build.n} passed on ${base}.` };
  const { message, paths, tests } = await reasonForFailure(db, build, job, base);
  if (build.status === 'conflict') return { status: 'conflict', message, paths };
  return { status: isFailure(build.status) ? 'failed' : 'error', message, tests };
}

/** Gives try `n` the result of its build. `job` is the one that ended the build, if any did. */
export async function settleTry(
  { tx, queue, now }: LockedQueue,
  n: number,
  build: BuildRow,
  job?: JobRow,
): Promise<void> {
  await updateTry(tx, { queue, n }, { result: await resultOf(tx, build, job), endedAt: now });
}

/** Acts on the end of one of a try's jobs. */
export async function followTry(
  locked: LockedQueue,
  n: number,
  { job, verdict, builds: [build] }: JobEnd,
): Promise<void> {
  const { tx, queue } = locked;
  if (!build || (await getTry(tx, queue, n)).endedAt !== null) return;
  // The job gave its slot to the line. The others keep their results, and it waits for another slot.
  if (verdict === 'interrupted' && job.status === 'cancelled' && build.jobs.length > 1)
    return repeatJob(locked, build, { ...job, standing: 'open' }, { repeats: job.repeats, hasSlot: false });

  if (verdict === 'interrupted') await updateTry(tx, { queue, n }, { build: null });
  else await settleTry(locked, n, build, job);
  await stopJobsOf(locked, build);
}

/** Ends every try that has no result yet as an error. */
export async function abandonTries({ tx, queue, now }: LockedQueue, message: string): Promise<void> {
  for (const row of await listOpenTries(tx, queue))
    await updateTry(tx, row, { result: { status: 'error', message }, endedAt: now });
}
