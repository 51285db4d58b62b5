import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { buildJobsOf, configOfJob, type JobConfig, rulesOf } from '@landq/config';
import { jobLabel, ONLY_JOB } from '@landq/contracts';
import { type Ending, execute, variablesFor } from '@landq/executor';
import { jobsRequired, type Reach, scopesReadBy } from '@landq/planner';
import { runnerFor } from '@landq/runs';
import {
  accessFor,
  downloadEnv,
  sandboxSupport,
  Setups,
  SetupStore,
  takeTurn,
  type Workspace,
} from '@landq/sandbox';
import type { QueueAccess, Target } from '../queue-access';
import type { Workshop } from '../workshop';

/** One job, as a build would get it. */
export interface TrialJob {
  label: string;
  settings: JobConfig;
  scopes: readonly string[];
  shard?: number;
  /** It is absent if the job runs on other CI. */
  command?: string;
}

export interface TrialResult {
  ending: Ending;
  /** The end of its log. */
  log: string;
  seconds: number;
}

const KEPT_LOG = 256 * 1024;

/** Runs a queue's jobs as a worker would, in the same sandbox, but with no database. */
export class Trial {
  private readonly setups: Setups;
  private started = 0;

  constructor(
    private readonly access: QueueAccess,
    private readonly target: Target,
    private readonly workshop: Workshop,
    private readonly signal: AbortSignal,
  ) {
    const store = new SetupStore(join(workshop.workspaces.area.dir, 'setups'), Infinity);
    this.setups = new Setups(store, access.queue);
  }

  /** The jobs that a change with this reach must pass. */
  jobsFor(reach: Reach): TrialJob[] {
    const configs = buildJobsOf(this.access.config);
    const rules = rulesOf(this.access.config.build);
    const jobOf = (settings: JobConfig, rest: Omit<TrialJob, 'settings'>): TrialJob => ({
      ...rest,
      settings,
      command: runnerFor(settings).runsLocally ? settings.command : undefined,
    });
    if (!rules) return configs.map((settings) => jobOf(settings, { label: ONLY_JOB, scopes: reach.scopes }));
    return jobsRequired(rules, reach).flatMap((spec) => {
      const name = { name: spec.name, scope: spec.scope ?? null, shard: spec.shard ?? null };
      const settings = configOfJob(configs, name);
      if (!settings?.rule) return [];
      return jobOf(settings, {
        label: jobLabel(name),
        scopes: scopesReadBy(settings.rule, spec),
        shard: spec.shard,
      });
    });
  }

  /** How many jobs to run at once. */
  get width(): number {
    return Math.min(this.access.config.buildBudget, availableParallelism());
  }

  async run(job: TrialJob, head: string, onStart: () => void): Promise<TrialResult> {
    const takesTurns = job.settings.sandbox !== 'off' && (await sandboxSupport()).problem;
    const ticket = { createdAt: Date.now(), n: ++this.started };
    const turn =
      takesTurns &&
      (await takeTurn(this.workshop.workspaces.area, ticket, this.signal, async () => undefined));
    try {
      this.signal.throwIfAborted();
      onStart();
      const result = await this.execute(job, head);
      // An overlay that refuses a rename gives no verdict once, and is not used again.
      return result.ending.status === 'no-verdict' ? await this.execute(job, head) : result;
    } finally {
      if (turn) await turn.release();
    }
  }

  private async execute(
    { settings, scopes, shard, command = '' }: TrialJob,
    head: string,
  ): Promise<TrialResult> {
    const { queue, config, remote } = this.access;
    const { workspaces, checkouts } = this.workshop;
    const { branch, tip } = this.target;
    const checkOut = (): Promise<Workspace> =>
      checkouts.create({
        head,
        target: tip,
        branch,
        access: accessFor(workspaces, settings, { isTrusted: true }),
      });
    const { setup, submodules, lfs, reports, timeout, rule } = settings;
    const place = { queue, build: '0', job: rule?.name, shard, shards: rule?.shards, scopes };
    const variables = variablesFor({ ...place, headSha: head, baseSha: tip });
    const task = { command, setup, submodules, lfs, reports, timeoutMs: timeout, variables, quarantined: [] };

    const startedAt = performance.now();
    let log = Buffer.alloc(0);
    const checkout = await checkOut();
    try {
      const { ending } = await execute(task, checkout, {
        signal: this.signal,
        setups: this.setups,
        log: (chunk) => (log = Buffer.concat([log, chunk]).subarray(-KEPT_LOG)),
        // A break is meant to fail, so its set-up is not in doubt.
        checkOut: head === tip ? checkOut : undefined,
        downloadEnv: async () => downloadEnv(workspaces.userEnv, config.repo, await remote.authorization()),
        triage: async (tests) => ({ next: 'fail', tests }),
        keepArtifacts: async () => undefined,
        sayWaitingFor: async () => undefined,
      });
      this.signal.throwIfAborted();
      return { ending, log: log.toString(), seconds: (performance.now() - startedAt) / 1000 };
    } finally {
      await checkout.remove();
    }
  }
}
