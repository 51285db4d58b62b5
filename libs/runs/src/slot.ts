import { setTimeout as delay } from 'node:timers/promises';
import type { NamedLock } from '@landq/database';
import { countSlotsInUse } from '@landq/storage';
import type { Lease } from './lease';
import type { RunOwner } from './run';

const RETRY_MS = 100;

/** There are as many locks as stored runs that hold a slot, so one is free unless a run is not stored. */
async function trySlots({ kind, repository }: RunOwner, n: number): Promise<NamedLock | undefined> {
  const { db, queue } = repository;
  const slots = await countSlotsInUse(db, kind, queue);
  for (let tried = 0; tried < slots; tried++) {
    // Runs that start together have different numbers, so they begin at different locks.
    const lock = await db.tryLock(`${queue}/${kind}/${(n + tried) % slots}`);
    if (lock) return lock;
  }
  return undefined;
}

/**
 * Waits until a command may start without going over the budget. A restore from a backup erases the rows of running
 * commands, but not their locks. Returns nothing if the run is stopped first.
 */
export async function lockSlot(
  owner: RunOwner,
  n: number,
  lease: Lease,
  onWait: () => void,
): Promise<NamedLock | undefined> {
  for (let tries = 0; !lease.signal.aborted; tries++) {
    const lock = await lease.retryWhileHeld(() => trySlots(owner, n));
    if (lock) return lock;
    if (tries === 0) onWait();
    await delay(RETRY_MS);
  }
  return undefined;
}
