import type { Transaction } from './transaction';

/** A notification as it is emitted and sent. The field names are released: `bell` is the channel. */
export interface Notification {
  bell: string;
  key: string;
}

/**
 * Tells every replica, after the commit, to read stored state again. A notification carries no data and may be
 * lost, so each listener also polls.
 */
export function notify(tx: Transaction, channel: string, key: string): void {
  tx.afterCommit('rung', { bell: channel, key } satisfies Notification);
}

/** @deprecated This is the released name of `notify`. */
export const ring = notify;

/** @deprecated This is the released name of `Notification`. */
export type Rung = Notification;
