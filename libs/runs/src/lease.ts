import { hostname } from 'node:os';
import { setTimeout as delay } from 'node:timers/promises';
import { CHANNELS } from '@landq/contracts';
import { isTransient } from '@landq/faults';
import type { Bus } from '@landq/platform-consume';
import { extendRunLease, lockRunIfLapsed, type StartedRun, statusOfRun } from '@landq/storage';
import { type Lease as PlainLease, takeLease } from '@landq/worker';
import type { Logger } from 'pino';
import { endIfOverdue } from './deadline';
import { runId, type RunJob, runKey, type RunOwner, withOwnerLock } from './run';
import type { Watcher } from './runner';

const LEASE_MS = 8_000;
const RETRY_MS = 200;

/** A worker's lease on a run that it executes itself. Its signal also fires when the run is cancelled. */
export interface Lease extends PlainLease {
  /** Retries `work` after a transient fault, for as long as the lease may still be held. */
  retryWhileHeld<T>(work: () => Promise<T>): Promise<T>;
}

/** Marks a run as running on this worker, and keeps renewing its lease. Returns nothing if it is no longer queued. */
export async function claimWithLease(owner: RunOwner, job: RunJob, bus: Bus): Promise<Lease | undefined> {
  const { db } = owner.queueContext;
  const run = runKey(owner, job.n);
  const worker = `${hostname()}:${process.pid}`.slice(-100);
  const lease = await takeLease({
    lengthMs: LEASE_MS,
    claim: () =>
      withOwnerLock(owner, async (locked) => {
        if (!(await job.updateIfQueued(locked, { status: 'running', owner: worker }))) return false;
        await extendRunLease(locked.tx, run, LEASE_MS);
        return true;
      }),
    async renew() {
      await extendRunLease(db, run, LEASE_MS);
      return (await statusOfRun(db, run, job.createdAt)) === 'running';
    },
  });
  if (!lease) return undefined;
  // A renewal also reads the status, so it notices a cancel.
  const unlisten = bus.listen(CHANNELS.runStopping, (id) => id === runId(run) && lease.renewNow());

  return {
    ...lease,
    async retryWhileHeld(work) {
      for (; ; await delay(RETRY_MS)) {
        try {
          return await work();
        } catch (error) {
          if (!isTransient(error) || lease.hasLapsed()) throw error;
        }
      }
    },
    release() {
      lease.release();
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
