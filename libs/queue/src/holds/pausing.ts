import { isFailure, type PauseKind, replan, UserError } from '@landq/contracts';
import { listDeadLettersAwaitingResume, redrive } from '@landq/platform-consume';
import { publish } from '@landq/platform-publish';
import {
  type Doer,
  insertHold,
  liftHolds,
  listLiveJobs,
  type LockedQueue,
  recordAction,
  retireFailedJobs,
} from '@landq/storage';
import { callOffLanding } from '../landings';
import { listPauses, type Pause } from './load';

/** Each owner has at most one pause, so a new one replaces the owner's last. */
export async function pauseQueue(locked: LockedQueue, kind: PauseKind, doer: Doer): Promise<void> {
  const { tx, queue, now } = locked;
  const { actor: owner, reason = null } = doer;
  const earlier = (await listPauses(tx, queue)).filter(
    (pause) => pause.kind === kind && pause.owner === owner,
  );
  // A second click or a repeated call is not a second action.
  if (!earlier.some((pause) => pause.reason === reason)) {
    await liftHolds(tx, earlier, now);
    await insertHold(tx, { queue, kind, owner, reason, createdAt: now });
    await recordAction(locked, 'pause', doer, 'paused the queue');
  }
  locked.events.push({ type: 'queue', paused: true, ...doer });
  await callOffLanding(locked, 'the queue was paused');
}

async function planAgain({ tx, queue, state }: LockedQueue): Promise<void> {
  await publish(tx, replan, { queue, cause: ['resumed', ++state.lastOccasion] });
}

const ownersOf = (pauses: Pause[]): string => pauses.map(({ owner }) => owner).join(' and ');

/** Lifts the pauses that `isMeant` picks, and returns whether there were any. */
export async function liftPauses(
  locked: LockedQueue,
  isMeant: (pause: Pause) => boolean,
  doer: Doer,
): Promise<boolean> {
  const { tx, queue, now, events } = locked;
  const pauses = await listPauses(tx, queue);
  const lifted = pauses.filter(isMeant);
  if (lifted.length === 0) return false;
  await liftHolds(tx, lifted, now);

  const remaining = pauses.filter((pause) => !isMeant(pause));
  const latest = remaining.at(-1);
  if (latest) {
    const summary = `lifted the pause by ${ownersOf(lifted)}, which left the queue paused by ${ownersOf(remaining)}`;
    await recordAction(locked, 'resume', doer, summary);
    events.push({ type: 'queue', paused: true, reason: latest.reason ?? undefined, actor: latest.owner });
    return true;
  }
  const others = lifted.filter(({ owner }) => owner !== doer.actor);
  const whose = others.length > 0 ? `, which ${ownersOf(others)} had paused` : '';
  await recordAction(locked, 'resume', doer, `resumed the queue${whose}`);
  events.push({ type: 'queue', paused: false, ...doer });
  await planAgain(locked);
  return true;
}

/** Lifts the pause of one person or token, and no other. */
export async function liftPauseOf(locked: LockedQueue, owner: string, doer: Doer): Promise<void> {
  if (await liftPauses(locked, (pause) => pause.kind === 'pause' && pause.owner === owner, doer)) return;
  const pauses = await listPauses(locked.tx, locked.queue);
  const state = pauses.length > 0 ? `is paused by ${ownersOf(pauses)}` : 'is not paused';
  throw new UserError(
    'not-found',
    `No person or token named ${owner} has paused ${locked.queue}. It ${state}.`,
  );
}

/**
 * Lifts the caller's pause and landq's own. A resume means that a person has fixed whatever stopped the queue, so work
 * that was given up is tried again.
 */
export async function resumeQueue(locked: LockedQueue, doer: Doer): Promise<void> {
  const { tx, queue } = locked;
  await liftPauses(locked, ({ kind, owner }) => kind !== 'pause' || owner === doer.actor, doer);
  for (const letter of await listDeadLettersAwaitingResume(tx, queue)) await redrive(tx, letter);
  await forgetRedTarget(locked);
  await planAgain(locked);
}

/** If the bare target failed, the cause may have been outside git and so have failed every other build too. */
async function forgetRedTarget({ tx, queue }: LockedQueue): Promise<void> {
  const jobs = await listLiveJobs(tx, queue);
  if (jobs.some(({ status, vouches }) => isFailure(status) && vouches === 0))
    await retireFailedJobs(tx, queue);
}
