import type { CiConfig } from '@landq/config';
import type { BuildReport } from '@landq/contracts';
import type { Finding, Forge } from '@landq/forges';
import type { Bus } from '@landq/platform-consume';
import type { RunValues, StartedRun } from '@landq/storage';
import type { Logger } from 'pino';
import type { RunJob, RunOwner } from './run';

/** The worker that starts a run. */
export interface RunWorker {
  bus: Bus;
  log: Logger;
  /** Fires when the worker begins to shut down. */
  stopping: AbortSignal;
}

/** Follows started runs. Each method is called again and again, on any replica, until it has called `endRun`. */
export interface Watcher {
  /** Its results are checks on the forge. The `forge` worker watches its runs; otherwise their owner's worker does. */
  usesForge: boolean;
  /** Ends a running run if CI has a result or has taken too long. */
  watch(owner: RunOwner, run: StartedRun, log: Logger): Promise<void>;
  /** Asks CI to stop a run that is no longer wanted, and ends the run once CI has stopped. */
  stop(owner: RunOwner, run: StartedRun, log: Logger): Promise<void>;
}

/** One kind of CI. Code outside `runners/` knows a runner only through this interface. */
export interface Runner extends Watcher {
  /** It runs a change's code on landq's own machine. */
  runsLocally: boolean;
  /** It pushes branches under `landq/`, so CI would obey a `[skip ci]` in a commit message. */
  usesBranches: boolean;
  /** Hands a queued run to CI, and returns without waiting for the result. It may be called twice for one run. */
  start(owner: RunOwner, job: RunJob, worker: RunWorker): Promise<void>;
  /** Takes a report that CI posted to the API. Returns false if this run takes none. */
  report?(owner: RunOwner, run: RunValues, report: BuildReport): Promise<boolean>;
  /** For `landq doctor`: waits to see whether CI starts on a commit that was pushed to `branch`. */
  probe?(ci: CiConfig, forge: Forge, branch: string, sha: string): Promise<Finding>;
}
