import { isFailure, replan } from '@landq/contracts';
import { listDeadLettersAwaitingResume, redrive } from '@landq/platform-consume';
import { publish } from '@landq/platform-publish';
import { listLiveBuilds, type LockedQueue, retireFailedBuilds } from '@landq/storage';
import { recordAction } from './activity';
import { callOffLanding } from './landings';
import { notePause } from './timing/standstills';

export async function pauseQueue(
  locked: LockedQueue,
  reason: string | undefined,
  actor: string,
): Promise<void> {
  const { state, now } = locked;
  const pauseReason = reason ?? null;
  // A second click or a repeated call is not a second action.
  const isRepeat = state.paused && state.pausedBy === actor && state.pauseReason === pauseReason;
  if (!isRepeat) {
    Object.assign(state, { paused: true, pauseReason, pausedBy: actor, pausedAt: now });
    await recordAction(locked, 'pause', { actor, reason }, 'paused the queue');
    await notePause(locked);
  }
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
  if (state.paused) {
    locked.events.push({ type: 'queue', paused: false, reason, actor });
    await recordAction(locked, 'resume', { actor, reason }, 'resumed the queue');
  }
  Object.assign(state, { paused: false, pauseReason: null, pausedBy: null, pausedAt: null });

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
