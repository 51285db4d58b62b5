import type { QueueConfig, VerifyConfig } from '@landq/config';
import {
  getStovepipe,
  type LockedQueue,
  type StovepipeRow,
  updateStovepipe,
  withQueueLock,
} from '@landq/storage';
import type { QueueContext } from '@landq/worker';

export type Verified = QueueConfig & { verify: VerifyConfig };
export type VerifiedContext = QueueContext & { config: Verified };

export const isVerified = (config?: QueueConfig): config is Verified => config?.verify !== undefined;
export const hasVerify = (queueContext: QueueContext): queueContext is VerifiedContext =>
  isVerified(queueContext.config);

/** A queue's stovepipe, under the queue's lock. */
export interface LockedStovepipe {
  locked: LockedQueue;
  config: Verified;
  /** Change it with `setState`. */
  state: Readonly<StovepipeRow>;
}

export async function loadStovepipe(locked: LockedQueue, config: Verified): Promise<LockedStovepipe> {
  return { locked, config, state: await getStovepipe(locked.tx, locked.queue) };
}

/** Runs `work` on a queue's stovepipe, in a transaction of its own. */
export const withStovepipe = <T>(
  { db, queue, config }: VerifiedContext,
  work: (stovepipe: LockedStovepipe) => Promise<T>,
): Promise<T> => withQueueLock(db, queue, async (locked) => work(await loadStovepipe(locked, config)));

/** Changes the stored state, and the copy that the rest of the transaction reads. */
export async function setState(
  { locked, state }: LockedStovepipe,
  changes: Partial<StovepipeRow>,
): Promise<void> {
  await updateStovepipe(locked.tx, locked.queue, changes);
  Object.assign(state, changes);
}
