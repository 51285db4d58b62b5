import { setTimeout as delay } from 'node:timers/promises';
import { BELLS, buildId } from '@landq/contracts';
import { NOW_MS } from '@landq/database';
import { isPassing } from '@landq/faults';
import { type BuildRow, builds } from '@landq/storage';
import type { Context } from '@landq/worker';

export const LEASE_MS = 8_000;
const RENEW_MS = 1_000;
/** Leaves time to stop the command before the lease lapses and its slot goes to another build. */
const GIVE_UP_MS = 4_800;
const RETRY_MS = 200;

export interface Lease {
  /** Fires when the build is cancelled, or can no longer be sure that it holds its slot. */
  signal: AbortSignal;
  abort(): void;
  /** Tries `work` through a passing fault, for as long as the lease may still be held. */
  persist(work: () => Promise<void>): Promise<void>;
  release(): void;
}

export function holdLease({ db, bus }: Context, { queue, n }: BuildRow, claimedAt: number): Lease {
  const controller = new AbortController();
  const abort = (): void => controller.abort();
  let renewedAt = claimedAt;
  let fence = setTimeout(abort, GIVE_UP_MS - (performance.now() - claimedAt));

  async function renew(): Promise<void> {
    const askedAt = performance.now();
    const key = 'WHERE queue = ? AND n = ?';
    await db.run(`UPDATE builds SET lease_until = ${NOW_MS} + ? ${key} AND lease_until IS NOT NULL`, [
      LEASE_MS,
      queue,
      n,
    ]);
    const [stored] = await builds.pick(db, ['status'], key, [queue, n]);
    if (stored?.status !== 'running') return abort();
    renewedAt = Math.max(renewedAt, askedAt);
    clearTimeout(fence);
    fence = setTimeout(abort, GIVE_UP_MS - (performance.now() - renewedAt)).unref();
  }
  // A renewal that fails needs no handling: the fence stands for it.
  const tryRenew = (): void => void renew().catch(() => undefined);
  const renewing = setInterval(tryRenew, RENEW_MS);
  const unlisten = bus.listen(BELLS.buildStopping, (id) => id === buildId(queue, n) && tryRenew());

  return {
    signal: controller.signal,
    abort,
    async persist(work) {
      for (; ; await delay(RETRY_MS)) {
        try {
          return await work();
        } catch (error) {
          if (!isPassing(error) || performance.now() - renewedAt > LEASE_MS) throw error;
        }
      }
    },
    release() {
      clearInterval(renewing);
      clearTimeout(fence);
      unlisten();
    },
  };
}
