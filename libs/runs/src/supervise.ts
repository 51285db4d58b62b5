import type { BuildReport } from '@landq/contracts';
import { attemptEach } from '@landq/faults';
import { listStartedRuns, type RunValues, type StartedRun } from '@landq/storage';
import type { Logger } from 'pino';
import { leaseWatcher } from './lease';
import type { RunOwner } from './run';
import { runnerFor } from './runners';

/** How often an owner's worker looks at its started runs. */
export const SUPERVISE_MS = 500;

interface Pass {
  /** Whether this is the `forge` worker. Each run is looked at either by it or by its owner's worker. */
  onForge: boolean;
  statuses?: StartedRun['status'][];
}

/** Lets the runner look once at each started run: it watches those that run, and stops those that are not wanted. */
export async function superviseRuns(
  owner: RunOwner,
  log: Logger,
  { onForge, statuses = ['running', 'stopping'] }: Pass,
): Promise<void> {
  const { db, queue } = owner.queueContext;
  const runner = runnerFor(owner.ci);
  await attemptEach(await listStartedRuns(db, owner.kind, queue, statuses), async (run) => {
    // A leased run holds its slot until the lease ends, even if the config now names another kind of CI.
    const watcher = run.leaseUntil === null ? runner : leaseWatcher;
    if (watcher.usesForge !== onForge) return;
    await (run.status === 'running' ? watcher.watch(owner, run, log) : watcher.stop(owner, run, log));
  });
}

/** Passes on a report that CI posted to the API. Returns false if the run is not one that CI reports on. */
export async function takeReport(owner: RunOwner, run: RunValues, report: BuildReport): Promise<boolean> {
  return (await runnerFor(owner.ci).report?.(owner, run, report)) ?? false;
}
