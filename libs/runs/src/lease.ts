import { hostname } from 'node:os';
import { setTimeout as delay } from 'node:timers/promises';
import { CHANNELS } from '@landq/contracts';
import type { Database } from '@landq/database';
import { isTransient } from '@landq/faults';
import type { Bus } from '@landq/platform-consume';
import { extendRunLease, lockRunIfLapsed, type RunKey, type StartedRun, statusOfRun } from '@landq/storage';
import type { Logger } from 'pino';
import { endIfOverdue } from './deadline';
import { runId, type RunIdentity, type RunJob, runKey, type RunOwner, withOwnerLock } from './run';
import type { Watcher } from './runner';

const LEASE_MS = 8_000;
const RENEW_MS = 1_000;
/** Leaves time to stop the command before the lease lapses and its slot goes to another run. */
const GIVE_UP_MS = 4_800;
const RETRY_MS = 200;

/** A worker's hold on a run that it executes itself. */
export interface Lease {
  /** Fires when the run is cancelled, or when the worker can no longer be sure that it holds the lease. */
  signal: AbortSignal;
  abort(): void;
  /** Retries `work` after a transient fault, for as long as the lease may still be held. */
  retryWhileHeld<T>(work: () => Promise<T>): Promise<T>;
  release(): void;
}

/** Marks a run as running on this worker, and keeps renewing its lease. Returns nothing if it is no longer queued. */
export async function claimWithLease(owner: RunOwner, job: RunJob, bus: Bus): Promise<Lease | undefined> {
  const run = runKey(owner, job.n);
  const worker = `${hostname()}:${process.pid}`.slice(-100);
  const claimedAt = performance.now();
  const claimed = await withOwnerLock(owner, async (locked) => {
    if (!(await job.updateIfQueued(locked, { status: 'running', owner: worker }))) return false;
    await extendRunLease(locked.tx, run, LEASE_MS);
    return true;
  });
  return claimed
    ? holdLease(owner.repository.db, bus, { ...run, createdAt: job.createdAt }, claimedAt)
    : undefined;
}

function holdLease(db: Database, bus: Bus, run: RunKey & RunIdentity, claimedAt: number): Lease {
  const controller = new AbortController();
  const abort = (): void => controller.abort();
  let renewedAt = claimedAt;
  let giveUpTimer = setTimeout(abort, GIVE_UP_MS - (performance.now() - claimedAt));

  async function renew(): Promise<void> {
    const askedAt = performance.now();
    await extendRunLease(db, run, LEASE_MS);
    if ((await statusOfRun(db, run, run.createdAt)) !== 'running') return abort();
    renewedAt = Math.max(renewedAt, askedAt);
    clearTimeout(giveUpTimer);
    giveUpTimer = setTimeout(abort, GIVE_UP_MS - (performance.now() - renewedAt)).unref();
  }
  // If renewals keep failing, `giveUpTimer` stops the command before the lease lapses.
  const tryRenew = (): void => void renew().catch(() => undefined);
  const renewing = setInterval(tryRenew, RENEW_MS);
  // A renewal also reads the status, so it notices a cancel.
  const unlisten = bus.listen(CHANNELS.runStopping, (id) => id === runId(run) && tryRenew());

  return {
    signal: controller.signal,
    abort,
    async retryWhileHeld(work) {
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
      clearTimeout(giveUpTimer);
      unlisten();
    },
  };
}

async function endIfAbandoned(owner: RunOwner, run: StartedRun, log: Logger): Promise<void> {
  // A run with no lease was given to another system's CI before the config changed.
  if (run.leaseUntil === null) return endIfOverdue(owner, run);
  if (!run.leaseLapsed) return;

  const detail = `${run.owner ?? 'its worker'} stopped answering`;
  await withOwnerLock(owner, async (locked) => {
    if (await lockRunIfLapsed(locked.tx, runKey(owner, run.n)))
      await owner.end(locked, run.n, { status: 'lost', detail });
  });
  log.warn({ [owner.kind]: run.n, owner: run.owner }, 'a lease lapsed');
}

/** The worker that holds a lease reports the result and obeys a cancel itself, so others only notice if it dies. */
export const leaseWatcher: Watcher = { usesForge: false, watch: endIfAbandoned, stop: endIfAbandoned };
