import { isFailure, replan } from '@landq/contracts';
import { listDeadLettersAwaitingResume, redrive } from '@landq/platform-consume';
import { publish } from '@landq/platform-publish';
import { listLiveBuilds, type LockedQueue, retireFailedBuilds } from '@landq/storage';
import { callOffLanding } from './landings';

export async function pauseQueue(
  locked: LockedQueue,
  reason: string | undefined,
  actor: string,
): Promise<void> {
  locked.state.paused = true;
  locked.state.pauseReason = reason ?? null;
  locked.events.push({ type: 'queue', paused: true, reason, actor });
  await callOffLanding(locked, 'the queue was paused');
}

/** A resume means that a person has fixed whatever stopped the queue, so work that was given up is tried again. */
export async function resumeQueue(
  locked: LockedQueue,
  reason: string | undefined,
  actor: string,
): Promise<void> {
  const { tx, queue, state } = locked;
  if (state.paused) locked.events.push({ type: 'queue', paused: false, reason, actor });
  state.paused = false;
  state.pauseReason = null;

  for (const letter of await listDeadLettersAwaitingResume(tx, queue)) await redrive(tx, letter);
  await forgetRedTarget(locked);
  await publish(tx, replan, { queue, cause: ['resumed', ++state.lastOccasion] });
}

/** If the bare target failed, the cause may have been outside git and so have failed every other build too. */
async function forgetRedTarget({ tx, queue }: LockedQueue): Promise<void> {
  const builds = await listLiveBuilds(tx, queue);
  if (builds.some(({ status, vouches }) => isFailure(status) && vouches === 0))
    await retireFailedBuilds(tx, queue);
}
