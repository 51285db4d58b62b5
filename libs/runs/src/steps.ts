import { formatDuration } from '@landq/config';
import { type Command, type CommandResult, succeeded } from '@landq/processes';
import { downloadEnv, downloadsFor, isDiskFull, type Workspace } from '@landq/workspaces';
import { noVerdict } from './no-verdict';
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

/** A shell, and bubblewrap, report a child's death by SIGHUP, SIGINT, SIGKILL or SIGTERM with these exit codes. */
const KILLED_CODES = [129, 130, 137, 143];
const KILLING_SIGNALS = ['SIGHUP', 'SIGINT', 'SIGKILL', 'SIGTERM'];
const OUT_OF_DISK = /no space left on device|disk quota exceeded|\bENOSPC\b/i;
const TAIL_LENGTH = 8_192;

function failureOf({ name }: Step, result: CommandResult, timeoutMs: number, outputTail: string): RunResult {
  const where = name ? `${name}: ` : '';
  if (result.outcome === 'timed-out') {
    return { status: 'timed-out', detail: `${where}stopped after ${formatDuration(timeoutMs)}` };
  }
  if (result.outcome !== 'exited') return { status: 'lost' };

  const { code, signal } = result;
  const wasKilled = signal ? KILLING_SIGNALS.includes(signal) : KILLED_CODES.includes(code ?? 0);
  const outOfDisk = OUT_OF_DISK.test(outputTail);
  const detail = `${where}${signal ? `killed by ${signal}` : `exit ${code}`}${outOfDisk ? ', with no space left' : ''}`;
  return { status: 'failed', detail, doubt: wasKilled || outOfDisk ? 'outside-cause' : undefined };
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
  let outputTail = '';
  function onOutput(chunk: Buffer): void {
    outputTail = (outputTail + chunk.subarray(-TAIL_LENGTH).toString()).slice(-TAIL_LENGTH);
    options.onOutput(chunk);
  }

  for (const step of stepsOf(command, owner, job, checkout)) {
    const result = await step.run({
      ...options,
      onOutput,
      timeoutMs: Math.max(0, endsAt - performance.now()),
    });
    if (succeeded(result)) continue;
    if (await isDiskFull(checkout.dir)) return noVerdict('the disk is full');
    return failureOf(step, result, owner.ci.timeout, outputTail);
  }
  return { status: 'passed' };
}
