import { isFailure, shortSha, tryEnded, type TryResult } from '@landq/contracts';
import type { Sql } from '@landq/database';
import { publish } from '@landq/platform-publish';
import { type JobEnd, repeatJob, stopJobsOf } from '@landq/runs';
import {
  type BuildRow,
  findTry,
  getTry,
  type JobRow,
  listOpenTries,
  type LockedQueue,
  type TryRow,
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

/** Nobody asked for an early build, so its author hears only of a failure. */
const isWorthTelling = ({ request }: TryRow, { status }: TryResult): boolean =>
  request === null || status === 'failed' || status === 'conflict';

async function endTry({ tx, queue, now }: LockedQueue, row: TryRow, result: TryResult): Promise<void> {
  const isTold = isWorthTelling(row, result);
  await updateTry(tx, row, { result, answerDue: isTold && row.pull !== null, endedAt: now });
  if (isTold && row.agentId) await publish(tx, tryEnded, { queue, try: row.n });
}

/** Gives try `n` the result of its build. `job` is the one that ended the build, if any did. */
export async function settleTry(
  locked: LockedQueue,
  n: number,
  build: BuildRow,
  job?: JobRow,
): Promise<void> {
  const { tx, queue } = locked;
  await endTry(locked, await getTry(tx, queue, n), await resultOf(tx, build, job));
}

/** Acts on the end of a job, if that has ended a try's build. */
export async function followTry(locked: LockedQueue, { job, verdict, builds }: JobEnd): Promise<void> {
  const { tx, queue } = locked;
  const build = builds.find(({ tryN }) => tryN !== null);
  const n = build?.tryN;
  if (!build || !n || (await findTry(tx, queue, n))?.endedAt !== null) return;
  // The job gave its slot to the line. The others keep their results, and it waits for another slot.
  if (verdict === 'interrupted' && job.tryN !== null && job.status === 'cancelled' && build.jobs.length > 1)
    return repeatJob(locked, build, { ...job, standing: 'open' }, { repeats: job.repeats, hasSlot: false });

  if (verdict === 'interrupted') await updateTry(tx, { queue, n }, { build: null });
  else await settleTry(locked, n, build, job);
  await stopJobsOf(locked, build);
}

/** Ends every try that has no result yet as an error. */
export async function abandonTries(locked: LockedQueue, message: string): Promise<void> {
  for (const row of await listOpenTries(locked.tx, locked.queue))
    await endTry(locked, row, { status: 'error', message });
}
