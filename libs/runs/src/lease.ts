import { hostname } from 'node:os';
import { setTimeout as delay } from 'node:timers/promises';
import { CHANNELS } from '@landq/contracts';
import { isTransient } from '@landq/faults';
import type { Bus } from '@landq/platform-consume';
import { extendJobLeases, getJob, lockJobIfLapsed, type StartedJob } from '@landq/storage';
import { type Lease as PlainLease, takeLease } from '@landq/worker';
import type { Logger } from 'pino';
import { endIfOverdue } from './deadline';
import { jobId, type ReadyJob, type JobOwner, withOwnerLock } from './job';
import { JOB_LEASE_MS, renewJobLease } from './renewals';
import type { Watcher } from './runner';
import { updateIfQueued } from './settle';

const RETRY_MS = 200;

/** A worker's lease on a job that it executes itself. Its signal also fires when the job is cancelled. */
export interface Lease extends PlainLease {
  /** Retries `work` after a transient fault, for as long as the lease may still be held. */
  retryWhileHeld<T>(work: () => Promise<T>): Promise<T>;
}

/** Marks a job as running on this worker, and keeps renewing its lease. Returns nothing if it is no longer queued. */
export async function claimWithLease(owner: JobOwner, job: ReadyJob, bus: Bus): Promise<Lease | undefined> {
  const { db } = owner.queueContext;
  const worker = `${hostname()}:${process.pid}`.slice(-100);
  const lease = await takeLease({
    lengthMs: JOB_LEASE_MS,
    claim: () =>
      withOwnerLock(owner, async (locked) => {
        if (!(await updateIfQueued(locked, job, { status: 'running', owner: worker }))) return false;
        await extendJobLeases(locked.tx, [job], JOB_LEASE_MS);
        return true;
      }),
    renew: () => renewJobLease(db, job),
  });
  if (!lease) return undefined;
  // A renewal also reads the status, so it notices a cancel.
  const unlisten = bus.listen(CHANNELS.jobStopping, (id) => id === jobId(job) && lease.renewNow());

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

async function endIfAbandoned(owner: JobOwner, job: StartedJob, log: Logger): Promise<void> {
  // A job with no lease was given to another system's CI before the config changed.
  if (job.leaseUntil === null) return endIfOverdue(owner, job);
  if (!job.leaseLapsed) return;

  const detail = `${job.owner ?? 'its worker'} stopped answering`;
  await withOwnerLock(owner, async (locked) => {
    if (await lockJobIfLapsed(locked.tx, job))
      await owner.end(locked, await getJob(locked.tx, job.queue, job.n), { status: 'lost', detail });
  });
  log.warn({ [owner.kind]: job.build, job: job.n, owner: job.owner }, 'a lease lapsed');
}

/** The worker that holds a lease reports the result and obeys a cancel itself, so others only notice if it dies. */
export const leaseWatcher: Watcher = { usesForge: false, watch: endIfAbandoned, stop: endIfAbandoned };
