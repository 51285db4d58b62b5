import type { Config, JobConfig } from '@landq/config';
import type { BuildReport } from '@landq/contracts';
import type { Finding, Forge } from '@landq/forges';
import type { Bus } from '@landq/platform-consume';
import type { JobRow, StartedJob } from '@landq/storage';
import type { Settings } from '@landq/worker';
import type { Logger } from 'pino';
import type { ReadyJob, JobOwner } from './job';

/** The worker that starts a job. */
export interface JobWorker {
  bus: Bus;
  /** The config in force. It is changed in place when another comes into force. */
  config: Config;
  log: Logger;
  /** Fires when the worker begins to shut down. */
  stopping: AbortSignal;
  settings: Pick<Settings, 'gatewayUrl'>;
  /** The addresses of the apps that listen in this process, by name. */
  addresses: Map<string, string>;
}

/** Follows started jobs. Each method is called again and again, on any replica, until it has called `finishJob`. */
export interface Watcher {
  /** Its results are checks on the forge. The `forge` worker watches its runs; otherwise their owner's worker does. */
  usesForge: boolean;
  /** Ends a running job if CI has a result or has taken too long. */
  watch(owner: JobOwner, job: StartedJob, log: Logger): Promise<void>;
  /** Asks CI to stop a job that is no longer wanted, and ends the job once CI has stopped. */
  stop(owner: JobOwner, job: StartedJob, log: Logger): Promise<void>;
}

/** One kind of CI. Code outside `runners/` knows a runner only through this interface. */
export interface Runner extends Watcher {
  /** landq's executor runs its command. So landq decides which secrets it gets, and can stop it at once. */
  usesExecutor: boolean;
  /** It runs a change's code on landq's own machine. */
  runsLocally: boolean;
  /** It pushes branches under `landq/`, so CI would obey a `[skip ci]` in a commit message. */
  usesBranches: boolean;
  /** Hands a queued job to CI, and returns without waiting for the result. It may be called twice for one job. */
  start(owner: JobOwner, job: ReadyJob, worker: JobWorker): Promise<void>;
  /** Takes a report that CI posted to the API. Returns false if this job takes none. */
  report?(owner: JobOwner, job: JobRow, report: BuildReport): Promise<boolean>;
  /** For `landq doctor`: whether CI would take such a job from this machine. It starts nothing. */
  check?(ci: JobConfig): Promise<Finding>;
  /** For `landq doctor`: waits to see whether CI starts on a commit that was pushed to `branch`. */
  probe?(ci: JobConfig, forge: Forge, branch: string, sha: string): Promise<Finding>;
}
