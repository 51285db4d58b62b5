import { replan } from '@landq/contracts';
import { deadLetters, redrive } from '@landq/platform-consume';
import { publish } from '@landq/platform-publish';
import { builds, type LockedQueue } from '@landq/storage';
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

/** Says that a person has seen to whatever stopped the queue, so all that was given up on is tried again. */
export async function resumeQueue(
  locked: LockedQueue,
  reason: string | undefined,
  actor: string,
): Promise<void> {
  const { tx, queue, state } = locked;
  if (state.paused) locked.events.push({ type: 'queue', paused: false, reason, actor });
  state.paused = false;
  state.pauseReason = null;

  for (const letter of await deadLetters.select(tx, 'WHERE queue = ? AND awaits_resume ORDER BY n', [
    queue,
  ])) {
    await redrive(tx, letter);
  }
  await forgetRedTarget(locked);
  await publish(tx, replan, { queue, cause: ['resumed', ++state.lastOccasion] });
}

/** The target may have failed for a cause outside git, and then so did every build on it. */
async function forgetRedTarget({ tx, queue }: LockedQueue): Promise<void> {
  const failed = "WHERE queue = ? AND live AND status IN ('failed', 'timed-out')";
  const ofTip = await builds.pick(tx, ['n'], `${failed} AND vouches = 0`, [queue]);
  if (ofTip.length > 0) await tx.run(`UPDATE builds SET live = FALSE ${failed}`, [queue]);
}
