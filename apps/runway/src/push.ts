import { TransientFault } from '@landq/faults';
import type { PushResult } from '@landq/git';
import {
  completeLanding,
  describeDestination,
  destinationOf,
  failLanding,
  fetchTip,
  makeCandidate,
  readRemote,
  sameDestination,
  targetRef,
} from '@landq/queue';
import {
  findLanding,
  findRequests,
  type LockedQueue,
  type PushingLanding,
  updatePushAttempts,
  withQueueLock,
} from '@landq/storage';
import type { QueueContext } from '@landq/worker';
import { pushTarget } from './move-branches';
import { passOwnCheck } from './pulls';

/** A push that got no answer may still be running on the remote. After this many `remoteTimeout`s it is taken to be over. */
const DOUBT_TIMEOUTS = 3;

/** Runs `work` on the landing as stored, if its push is still unsettled. */
function whilePushing<T>(
  { db, queue }: QueueContext,
  { n, newTip }: PushingLanding,
  work: (locked: LockedQueue, landing: PushingLanding) => Promise<T>,
): Promise<T | undefined> {
  return withQueueLock(db, queue, async (locked) => {
    const landing = await findLanding(locked.tx, queue, n);
    // After a restore from a backup, the number may belong to another landing.
    return landing?.state === 'pushing' && landing.newTip === newTip ? work(locked, landing) : undefined;
  });
}

const settleAsLanded = (queueContext: QueueContext, landing: PushingLanding): Promise<void> =>
  whilePushing(queueContext, landing, completeLanding);

/** Settles the landing if the tip has moved, whether or not to its commit. Until it moves, a push may still arrive. */
async function settleIfMoved(queueContext: QueueContext, landing: PushingLanding): Promise<boolean> {
  const { clone } = queueContext;
  const seen = await readRemote(queueContext);
  if (seen.tip === landing.oldTip) return false;

  await fetchTip(queueContext, seen);
  const commit = await clone.commitNamed(landing.newTip);
  const landed = commit !== undefined && (await clone.isAncestor(commit, seen.tip));
  if (landed) await settleAsLanded(queueContext, landing);
  else {
    await whilePushing(queueContext, landing, (locked, stored) =>
      failLanding(locked, stored, { kind: 'returned', message: 'the target moved' }),
    );
  }
  return true;
}

/** A refusal ends the attempt, unless an earlier push of the same commit could still get through. */
async function settleRefusal(
  queueContext: QueueContext,
  landing: PushingLanding,
  message: string,
): Promise<void> {
  const inDoubt = await whilePushing(queueContext, landing, async (locked, stored) => {
    const refusedSince = stored.refusedSince ?? locked.now;
    if (stored.pushes > 1 && locked.now - refusedSince < DOUBT_TIMEOUTS * queueContext.config.remoteTimeout) {
      await updatePushAttempts(locked.tx, stored, { refusedSince });
      return true;
    }
    await failLanding(locked, stored, { kind: 'refused', message });
    return false;
  });
  if (inDoubt)
    throw new TransientFault(`an earlier push has no answer yet, and its repeat was refused: "${message}"`);
}

async function settleFrom(
  queueContext: QueueContext,
  landing: PushingLanding,
  result: PushResult,
): Promise<void> {
  if (result.kind === 'pushed') return settleAsLanded(queueContext, landing);
  if (result.kind === 'unanswered') {
    await whilePushing(queueContext, landing, ({ tx }, stored) =>
      updatePushAttempts(tx, stored, { refusedSince: null }),
    );
  }
  // Losing a race for the ref's lock also reads as a refusal.
  if (await settleIfMoved(queueContext, landing)) return;
  if (result.kind === 'refused') return settleRefusal(queueContext, landing, result.message);
  throw new TransientFault(
    `the push has no answer yet: ${result.kind === 'moved' ? 'the target is moving' : result.message}`,
  );
}

/** The new tip was made on the old one, so with the lease this can only fast-forward. */
export async function push(queueContext: QueueContext, landing: PushingLanding): Promise<void> {
  await passOwnCheck(queueContext, landing);
  await settleFrom(queueContext, landing, await pushTarget(queueContext, landing));
}

/** Only the place that a push was sent to can say whether it landed. */
async function requireSameDestination(
  queueContext: QueueContext,
  { batches }: PushingLanding,
): Promise<void> {
  const present = destinationOf(queueContext, await targetRef(queueContext));
  for (const { destination } of await findRequests(queueContext.db, queueContext.queue, batches)) {
    if (!sameDestination(destination, present)) {
      throw new TransientFault(
        `a push to ${describeDestination(destination)} has no answer yet, so the config must name that target until it has`,
      );
    }
  }
}

/** Resumes a push that a crash or a silent remote left unsettled. */
export async function repeatPush(queueContext: QueueContext, landing: PushingLanding): Promise<void> {
  await requireSameDestination(queueContext, landing);
  if (await settleIfMoved(queueContext, landing)) return;
  const stillOpen = await whilePushing(queueContext, landing, async ({ tx }, stored) => {
    await updatePushAttempts(tx, stored, { pushes: stored.pushes + 1 });
    return true;
  });
  if (!stillOpen) return;

  const again = await makeCandidate(queueContext, landing.oldTip, landing.batches);
  if (again.kind === 'made' && again.head === landing.newTip) return push(queueContext, landing);
  await settleRefusal(queueContext, landing, 'the recorded commit cannot be made again');
}
