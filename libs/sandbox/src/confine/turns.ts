import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { type Lock, tryLock } from '@landq/servers';
import type { WorkArea } from '../work-area';

const RETRY_MS = 100;

interface Ticket {
  createdAt: number;
  n: number;
}

const isEarlier = (a: Ticket, b: Ticket): boolean => (a.createdAt - b.createdAt || a.n - b.n) < 0;

/** This process's commands that wait for a turn. */
const waiting = new Set<Ticket>();

/**
 * Waits until no other command of this machine has the turn, in this process or another. Of this process's commands,
 * the earliest goes first. Returns nothing if `signal` fires first.
 */
export async function takeTurn(
  area: WorkArea,
  own: Ticket,
  signal: AbortSignal,
  onWait: () => Promise<void>,
): Promise<Lock | undefined> {
  waiting.add(own);
  try {
    for (; !signal.aborted; await delay(RETRY_MS)) {
      const isNext = ![...waiting].some((other) => isEarlier(other, own));
      const lock = isNext && (await tryLock(join(area.shared, 'turn')));
      if (lock && 'release' in lock) return lock;
      await onWait();
    }
    return undefined;
  } finally {
    waiting.delete(own);
  }
}
