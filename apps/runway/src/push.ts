import type { LandingResult } from '@landq/contracts';
import { TransientFault } from '@landq/faults';
import type { PushResult } from '@landq/git';
import { fetchTip, finishLanding, makeCandidate, readRemote } from '@landq/queue';
import { type LandingRow, landings, type LockedQueue, withQueueLock } from '@landq/storage';
import type { Repository } from '@landq/worker';
import { pushTarget } from './move-branches';

/** An unanswered push may outlive landq's wait for it; this many time limits later it is taken to be over. */
const DOUBT_TIMEOUTS = 3;

/** Runs `work` on the landing as stored, if its push is still unsettled. */
function whilePushing<T>(
  { db, queue }: Repository,
  { n }: LandingRow,
  work: (locked: LockedQueue, landing: LandingRow) => Promise<T>,
): Promise<T | undefined> {
  return withQueueLock(db, queue, async (locked) => {
    const landing = await landings.get(locked.tx, queue, n);
    return landing.state === 'pushing' ? work(locked, landing) : undefined;
  });
}

const settle = (repository: Repository, landing: LandingRow, result: LandingResult): Promise<void> =>
  whilePushing(repository, landing, (locked, stored) => finishLanding(locked, stored, result));

/** Settles the landing if the tip has moved, with the commit or without it. Until then a push may still arrive. */
async function settleIfMoved(repository: Repository, landing: LandingRow): Promise<boolean> {
  const { clone } = repository;
  const sighting = await readRemote(repository);
  if (sighting.tip === landing.oldTip) return false;

  await fetchTip(repository, sighting);
  const commit = await clone.commitNamed(String(landing.newTip));
  const landed = commit !== undefined && (await clone.isAncestor(commit, sighting.tip));
  await settle(
    repository,
    landing,
    landed ? { kind: 'landed' } : { kind: 'returned', message: 'the target moved' },
  );
  return true;
}

/** A refusal ends the attempt, unless an earlier push of the same commit could still get through. */
async function settleRefusal(repository: Repository, landing: LandingRow, message: string): Promise<void> {
  const inDoubt = await whilePushing(repository, landing, async (locked, stored) => {
    const refusedSince = stored.refusedSince ?? locked.now;
    if (stored.pushes > 1 && locked.now - refusedSince < DOUBT_TIMEOUTS * repository.config.remoteTimeout) {
      await landings.update(locked.tx, stored, { refusedSince });
      return true;
    }
    await finishLanding(locked, stored, { kind: 'refused', message });
    return false;
  });
  if (inDoubt)
    throw new TransientFault(`an earlier push has no answer yet, and its repeat was refused: "${message}"`);
}

async function settleFrom(repository: Repository, landing: LandingRow, result: PushResult): Promise<void> {
  if (result.kind === 'pushed') return settle(repository, landing, { kind: 'landed' });
  if (result.kind === 'unanswered') {
    await whilePushing(repository, landing, ({ tx }, stored) =>
      landings.update(tx, stored, { refusedSince: null }),
    );
  }
  // Losing a race for the ref's lock also reads as a refusal.
  if (await settleIfMoved(repository, landing)) return;
  if (result.kind === 'refused') return settleRefusal(repository, landing, result.message);
  throw new TransientFault(
    `the push has no answer yet: ${result.kind === 'moved' ? 'the target is moving' : result.message}`,
  );
}

/** The new tip was made on the old one, so with the lease this can only fast-forward. */
export async function push(repository: Repository, landing: LandingRow): Promise<void> {
  await settleFrom(repository, landing, await pushTarget(repository, landing));
}

/** Takes up a push that a crash or a silent remote left unsettled. */
export async function repeatPush(repository: Repository, landing: LandingRow): Promise<void> {
  if (await settleIfMoved(repository, landing)) return;
  const stillOpen = await whilePushing(repository, landing, async ({ tx }, stored) => {
    await landings.update(tx, stored, { pushes: stored.pushes + 1 });
    return true;
  });
  if (!stillOpen) return;

  const again = await makeCandidate(repository, String(landing.oldTip), landing.batches);
  if (again.kind === 'made' && again.head === landing.newTip) return push(repository, landing);
  await settleRefusal(repository, landing, 'the recorded commit cannot be made again');
}
