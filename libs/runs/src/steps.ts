import { formatDuration } from '@landq/config';
import { type Command, type CommandResult, succeeded } from '@landq/processes';
import { downloadEnv, downloadsFor, type Workspace } from '@landq/workspaces';
import type { RunJob, RunOwner, RunResult } from './run';

/** One of the things that run in a checkout, one after the other. */
interface Step {
  /** What a failure's detail calls it. The command itself has no name. */
  name?: string;
  run(options: Pick<Command, 'timeoutMs' | 'onOutput'> & { signal: AbortSignal }): Promise<CommandResult>;
}

function stepsOf(command: string, { repository, ci }: RunOwner, job: RunJob, checkout: Workspace): Step[] {
  const { queue, config, env, remote, setups } = repository;
  const steps = downloadsFor(ci).map((download): Step => ({
    name: download.name,
    run: async (options) =>
      checkout.run({
        ...options,
        command: download.command,
        env: downloadEnv(env, config.repo, await remote.authorization()),
      }),
  }));
  const { setup } = ci;
  if (setup) steps.push({ name: 'set-up', run: (options) => setups.apply(setup, checkout, options) });

  const variables = {
    LANDQ_QUEUE: queue,
    LANDQ_BUILD: job.name,
    LANDQ_HEAD_SHA: job.headSha,
    LANDQ_BASE_SHA: job.baseSha ?? '',
    LANDQ_SCOPES: job.scopes.join(','),
  };
  return [...steps, { run: (options) => checkout.run({ ...options, command, env: variables }) }];
}

function failureOf({ name }: Step, result: CommandResult, timeoutMs: number): RunResult {
  const where = name ? `${name}: ` : '';
  if (result.outcome === 'timed-out') {
    return { status: 'timed-out', detail: `${where}stopped after ${formatDuration(timeoutMs)}` };
  }
  if (result.outcome !== 'exited') return { status: 'lost' };
  return {
    status: 'failed',
    detail: where + (result.signal ? `killed by ${result.signal}` : `exit ${result.code}`),
  };
}

/** Downloads submodules and LFS files, applies the set-up, and runs the command. The time limit is for all together. */
export async function runSteps(
  command: string,
  owner: RunOwner,
  job: RunJob,
  checkout: Workspace,
  options: { signal: AbortSignal; onOutput(chunk: Buffer): void },
): Promise<RunResult> {
  const endsAt = performance.now() + owner.ci.timeout;
  for (const step of stepsOf(command, owner, job, checkout)) {
    const result = await step.run({ ...options, timeoutMs: Math.max(0, endsAt - performance.now()) });
    if (!succeeded(result)) return failureOf(step, result, owner.ci.timeout);
  }
  return { status: 'passed' };
}
