import { setTimeout as delay } from 'node:timers/promises';
import { CHANNELS } from '@landq/contracts';
import { NOW_MS, type Sql } from '@landq/database';
import { isTransient } from '@landq/faults';
import type { Context } from '@landq/worker';

/** A row of `builds` or `validations`, which holds a slot for as long as its lease is renewed. */
export interface Leased {
  kind: 'build' | 'validation';
  queue: string;
  n: number;
}

export const idOf = ({ queue, kind, n }: Leased): string => `${queue}/${kind}/${n}`;

export const LAPSED = `lease_until < ${NOW_MS}`;

const LEASE_MS = 8_000;
const RENEW_MS = 1_000;
/** Leaves time to stop the command before the lease lapses and its slot goes to another build. */
const GIVE_UP_MS = 4_800;
const RETRY_MS = 200;

export interface Lease {
  /** Fires when the build is cancelled, or can no longer be sure that it holds its slot. */
  signal: AbortSignal;
  abort(): void;
  /** Tries `work` through a transient fault, for as long as the lease may still be held. */
  persist(work: () => Promise<void>): Promise<void>;
  release(): void;
}

export async function takeLease(sql: Sql, { kind, queue, n }: Leased): Promise<void> {
  await sql.run(
    `UPDATE ${kind}s SET lease_until = ${NOW_MS} + ? WHERE queue = ? AND n = ? AND ended_at IS NULL`,
    [LEASE_MS, queue, n],
  );
}

export function holdLease({ db, bus }: Context, leased: Leased, claimedAt: number): Lease {
  const { kind, queue, n } = leased;
  const controller = new AbortController();
  const abort = (): void => controller.abort();
  let renewedAt = claimedAt;
  let fence = setTimeout(abort, GIVE_UP_MS - (performance.now() - claimedAt));

  async function renew(): Promise<void> {
    const askedAt = performance.now();
    await takeLease(db, leased);
    const [stored] = await db.rows<{ status: string }>(
      `SELECT status FROM ${kind}s WHERE queue = ? AND n = ?`,
      [queue, n],
    );
    if (stored?.status !== 'running') return abort();
    renewedAt = Math.max(renewedAt, askedAt);
    clearTimeout(fence);
    fence = setTimeout(abort, GIVE_UP_MS - (performance.now() - renewedAt)).unref();
  }
  // A renewal that fails needs no handling: the fence stands for it.
  const tryRenew = (): void => void renew().catch(() => undefined);
  const renewing = setInterval(tryRenew, RENEW_MS);
  const unlisten = bus.listen(CHANNELS.buildStopping, (id) => id === idOf(leased) && tryRenew());

  return {
    signal: controller.signal,
    abort,
    async persist(work) {
      for (; ; await delay(RETRY_MS)) {
        try {
          return await work();
        } catch (error) {
          if (!isTransient(error) || performance.now() - renewedAt > LEASE_MS) throw error;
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
