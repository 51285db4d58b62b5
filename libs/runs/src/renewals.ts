import type { Database, Tx } from '@landq/database';
import { TransientFault } from '@landq/faults';
import { extendJobLeases, type JobIdentity, lockFreeJobs } from '@landq/storage';
import DataLoader from 'dataloader';
import { jobId } from './job';

export const JOB_LEASE_MS = 8_000;

/** A row that is locked is left for the next renewal, since waiting for it would risk every other lease. */
async function renewAll(tx: Tx, jobs: readonly JobIdentity[]): Promise<(boolean | Error)[]> {
  const rows = new Map((await lockFreeJobs(tx, jobs)).map((row) => [jobId(row), row]));
  const statusOf = (job: JobIdentity): string | undefined => {
    const row = rows.get(jobId(job));
    return row?.createdAt === job.createdAt ? row.status : undefined;
  };
  // A job that is being stopped keeps its slot until its command has gone.
  const started = jobs.filter((job) => statusOf(job) === 'running' || statusOf(job) === 'stopping');
  await extendJobLeases(tx, started, JOB_LEASE_MS);
  return jobs.map((job) =>
    rows.has(jobId(job)) ? statusOf(job) === 'running' : new TransientFault('its row is locked or gone'),
  );
}

const loaders = new WeakMap<Database, DataLoader<JobIdentity, boolean>>();

/** Renews a job's lease, and returns whether it should run on. The renewals that fall due together share a commit. */
export function renewJobLease(db: Database, job: JobIdentity): Promise<boolean> {
  const loader =
    loaders.get(db) ?? new DataLoader((jobs) => db.renewal((tx) => renewAll(tx, jobs)), { cache: false });
  loaders.set(db, loader);
  return loader.load(job);
}
