import { buildJobsOf, configOfJob, type QueueConfig, rulesOf, settingsOf } from '@landq/config';
import { replan } from '@landq/contracts';
import type { Tx } from '@landq/database';
import { greenAfterCheck } from '@landq/planner';
import { publish } from '@landq/platform-publish';
import { endJob, type JobEnd, type JobResult, stopJob } from '@landq/runs';
import { type JobRow, listMovesAfter, type LockedQueue } from '@landq/storage';
import { followTry } from './tries/settle';

/** Whether it tests the target alone. */
export const isBare = ({ batches, tryN }: Pick<JobRow, 'batches' | 'tryN'>): boolean =>
  batches.length === 0 && tryN === null;

/** Returns a test of whether a job ran under the settings that the config now gives it. */
export function ranUnder(config: QueueConfig): (job: JobRow) => boolean {
  const configs = buildJobsOf(config);
  return (job) => job.settings !== null && job.settings === configOfJob(configs, job)?.settings;
}

/** Whether it is a pass that counts no more. Tools and services outside git may have changed since. */
export const hasExpired = (
  { maxResultAge }: QueueConfig,
  { status, endedAt }: JobRow,
  now = Date.now(),
): boolean => status === 'passed' && now - (endedAt ?? now) > maxResultAge;

/** Tells `speculate` of a job's status. Repeats of one status collapse into one message. */
export async function signalJob(tx: Tx, { queue, n, name, build, status, batches }: JobRow): Promise<void> {
  const cause = ['build-signal', build, ...(name === null ? [] : ['job', n]), status];
  await publish(tx, replan, { queue, batch: batches.at(-1), cause });
}

/** Stops a job of the line or of a try. */
export async function cancelJob(locked: LockedQueue, job: JobRow): Promise<void> {
  const end = await stopJob(locked, job);
  if (end) await actOn(locked, end);
}

/** Ends an open job of the line or of a try. Without `config` it is not retried, and says nothing about the target. */
export async function endBuildJob(
  locked: LockedQueue,
  open: JobRow,
  result: JobResult,
  config?: QueueConfig,
): Promise<JobEnd> {
  const retries = config && configOfJob(buildJobsOf(config), open)?.retries;
  const end = await endJob(locked, open, result, retries);
  // CI was seen to work just before a second try, so its silence is no sign of an outage.
  const isOwnSilence = end.verdict === 'none' && open.standing === 'second-try';
  if (config && open.tryN === null && end.verdict !== 'interrupted' && !isOwnSilence)
    await learnFromJob(locked, end, config);
  await actOn(locked, end);
  return end;
}

async function actOn(locked: LockedQueue, end: JobEnd): Promise<void> {
  await followTry(locked, end);
  await signalJob(locked.tx, end.job);
}

/** Notes what a job of the line shows about CI, and about the target. */
async function learnFromJob(
  { tx, queue, state, now }: LockedQueue,
  { job, verdict }: JobEnd,
  config: QueueConfig,
): Promise<void> {
  const { build, detail, startedAt, covers, standing } = job;
  if (verdict === 'none') state.noVerdictNote = `build ${build} gave none (${detail ?? 'CI cancelled it'})`;
  else if (startedAt !== null) state.noVerdictNote = null;
  if (standing === 'retired') return;

  if (verdict !== 'none') state.progressAt = now;
  if (verdict === 'passed' && startedAt !== null) state.passedAt = now;
  if (!isBare(job) || !ranUnder(config)(job) || settingsOf(config) !== state.settings) return;
  const moves = await listMovesAfter(tx, queue, job.targetVersion);
  state.green = greenAfterCheck(
    state.green,
    { covers, status: verdict === 'passed' ? 'passed' : 'failed' },
    moves.map(({ batch, scopes }) => ({ batch: batch ?? undefined, scopes })),
    rulesOf(config.build),
  );
}
