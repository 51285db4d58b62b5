import type { Transaction } from './transaction';

export interface Notification {
  channel: string;
  key: string;
}

/**
 * Tells every replica, after the commit, to read stored state again. A notification carries no data and may be
 * lost, so each listener also polls.
 */
export function notify(tx: Transaction, channel: string, key: string): void {
  tx.afterCommit('notified', { channel, key } satisfies Notification);
}
