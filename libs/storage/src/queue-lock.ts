import { CHANNELS, type QueueEventData } from '@landq/contracts';
import type { Database, Sql, Tx } from '@landq/database';
import { NO_SCOPES } from '@landq/planner';
import { notify } from '@landq/platform-publish';
import { events, type QueueRow, queues } from './tables';

/** One queue under its row lock. Every change to a queue's state happens on a line, so they happen one by one. */
export interface LockedQueue {
  tx: Tx;
  queue: string;
  /** Changes to it are stored when the work on the line ends. */
  state: QueueRow;
  now: number;
  /** Pushed here, they join the queue's event log in commit order. */
  events: QueueEventData[];
}

export async function withQueueLockIn<T>(
  tx: Tx,
  queue: string,
  work: (locked: LockedQueue) => Promise<T>,
): Promise<T> {
  const [stored] = await queues.select(tx, 'WHERE name = ? FOR UPDATE', [queue]);
  if (!stored) throw new Error(`there is no queue named ${queue}`);
  const locked: LockedQueue = { tx, queue, state: { ...stored }, now: Date.now(), events: [] };

  const result = await work(locked);

  if (locked.events.length > 0) {
    const rows = locked.events.map((data) => ({
      queue,
      seq: ++locked.state.lastEvent,
      data,
      createdAt: locked.now,
    }));
    await events.insert(tx, ...rows);
    notify(tx, CHANNELS.events, queue);
  }
  const changed = Object.entries(locked.state).filter(
    ([field, value]) => stored[field as keyof QueueRow] !== value,
  );
  if (changed.length > 0) await queues.update(tx, stored, Object.fromEntries(changed));
  return result;
}

/** As `withQueueLockIn`, in a transaction of its own. */
export const withQueueLock = <T>(
  db: Database,
  queue: string,
  work: (locked: LockedQueue) => Promise<T>,
): Promise<T> => db.transaction((tx) => withQueueLockIn(tx, queue, work));

export async function createQueues(sql: Sql, names: string[]): Promise<void> {
  const rows = names.map((name) => [name, JSON.stringify(NO_SCOPES), Date.now()]);
  await sql.run(
    'INSERT INTO queues (name, green, progress_at) VALUES ? ON DUPLICATE KEY UPDATE name = name',
    [rows],
  );
}
