import { CHANNELS, type QueueEventData } from '@landq/contracts';
import type { Database, Tx } from '@landq/database';
import { notify } from '@landq/platform-publish';
import { changedFields } from './changes';
import { insertEvents } from './tables/events';
import { lockQueueRow, type QueueRow, updateQueue } from './tables/queues';

/** A queue whose row is locked. Every change to a queue happens under this lock, so changes happen one at a time. */
export interface LockedQueue {
  tx: Tx;
  queue: string;
  /** Fields that are assigned new values are stored before the lock is released. */
  state: QueueRow;
  now: number;
  /** Events that are pushed here join the queue's event log, in commit order. */
  events: QueueEventData[];
}

/** Locks a queue for the rest of the caller's transaction, and runs `work`. */
export async function withQueueLockIn<T>(
  tx: Tx,
  queue: string,
  work: (locked: LockedQueue) => Promise<T>,
): Promise<T> {
  const stored = await lockQueueRow(tx, queue);
  if (!stored) throw new Error(`there is no queue named ${queue}`);
  const locked: LockedQueue = { tx, queue, state: { ...stored }, now: Date.now(), events: [] };

  const result = await work(locked);

  const { state, events, now } = locked;
  if (events.length > 0) {
    await insertEvents(
      tx,
      events.map((data) => ({ queue, seq: ++state.lastEvent, data, createdAt: now })),
    );
    notify(tx, CHANNELS.events, queue);
  }
  const changes = changedFields(stored, state);
  if (changes) await updateQueue(tx, queue, changes);
  return result;
}

/** Runs `work` under a queue's lock, in a transaction of its own. */
export const withQueueLock = <T>(
  db: Database,
  queue: string,
  work: (locked: LockedQueue) => Promise<T>,
): Promise<T> => db.transaction((tx) => withQueueLockIn(tx, queue, work));
