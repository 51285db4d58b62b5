import { configOfJob } from '@landq/config';
import type { BuildReport } from '@landq/contracts';
import { attemptEach } from '@landq/faults';
import { listStartedJobs, type StartedJob } from '@landq/storage';
import type { Logger } from 'pino';
import type { JobOwner } from './job';
import { leaseWatcher } from './lease';
import { podWatcher } from './pods/watcher';
import type { Watcher } from './runner';
import { runnerFor } from './runners';
import type { BuildWithJobs } from './views';

/** How often an owner's worker looks at its started jobs. */
export const SUPERVISE_MS = 500;

interface Pass {
  /** Whether this is the `forge` worker. Each job is looked at either by it or by its owner's worker. */
  onForge: boolean;
  statuses?: StartedJob['status'][];
}

function watcherOf({ configs, queueContext }: JobOwner, job: StartedJob): Watcher {
  // A job holds its slot until its lease or its pod has gone, even if the config now names another kind of CI.
  if (job.leaseUntil !== null) return leaseWatcher;
  if (job.hasPod) return podWatcher;
  // Of a job that has left the config, only its workflows on the forge can be stopped.
  const ci = configOfJob(configs, job) ?? (queueContext.config.forge ? { checks: [] } : { external: true });
  return runnerFor(ci);
}

/** Lets the runner look once at each started job: it watches those that run, and stops those that are not wanted. */
export async function superviseJobs(
  owner: JobOwner,
  log: Logger,
  { onForge, statuses = ['running', 'stopping'] }: Pass,
): Promise<void> {
  const { db, queue } = owner.queueContext;
  await attemptEach(await listStartedJobs(db, owner.kind, queue, statuses), async (job) => {
    const watcher = watcherOf(owner, job);
    if (watcher.usesForge !== onForge) return;
    await (job.status === 'running' ? watcher.watch(owner, job, log) : watcher.stop(owner, job, log));
  });
}

/** Passes on a report that CI posted to the API. Returns false if the build is not one that CI reports on. */
export async function takeReport(
  owner: JobOwner,
  { jobs: [job] }: BuildWithJobs,
  report: BuildReport,
): Promise<boolean> {
  const ci = job && configOfJob(owner.configs, job);
  return (ci && (await runnerFor(ci).report?.(owner, job, report))) ?? false;
}
