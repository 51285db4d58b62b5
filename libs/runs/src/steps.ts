import { formatDuration } from '@landq/config';
import { type Command, type CommandResult, succeeded } from '@landq/processes';
import { downloadEnv, downloadsFor, isDiskFull, type Workspace } from '@landq/workspaces';
import { noVerdict } from './no-verdict';
import type { RunJob, RunOwner, RunResult } from './run';
import { runCommand } from './tests/run-command';

type StepOptions = Pick<Command, 'timeoutMs' | 'onOutput'> & { signal: AbortSignal };

/** One of the things that prepare a checkout for the command. */
interface Step {
  /** What a failure's detail calls it. */
  name: string;
  run(options: StepOptions): Promise<CommandResult>;
}

function preparationOf({ repository, ci }: RunOwner, checkout: Workspace): Step[] {
  const { config, env, remote, setups } = repository;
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

  return steps;
}

const variablesOf = ({ repository }: RunOwner, job: RunJob): NodeJS.ProcessEnv => ({
  LANDQ_QUEUE: repository.queue,
  LANDQ_BUILD: job.name,
  LANDQ_HEAD_SHA: job.headSha,
  LANDQ_BASE_SHA: job.baseSha ?? '',
  LANDQ_SCOPES: job.scopes.join(','),
});

/** A shell, and bubblewrap, report a child's death by SIGHUP, SIGINT, SIGKILL or SIGTERM with these exit codes. */
const KILLED_CODES = [129, 130, 137, 143];
const KILLING_SIGNALS = ['SIGHUP', 'SIGINT', 'SIGKILL', 'SIGTERM'];
/** The disk may have room again by the time that landq looks. The last form is how dash reports any failed write. */
const OUT_OF_DISK = /no space left on device|disk quota exceeded|\bENOSPC\b|: (?:echo|printf): I\/O error/i;
const TAIL_LENGTH = 8_192;

function failureOf(result: CommandResult, timeoutMs: number, outputTail: string, step?: string): RunResult {
  const where = step ? `${step}: ` : '';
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

/**
 * Downloads submodules and LFS files, applies the set-up, runs the command, and reruns its failed tests. The time
 * limit is for all together.
 */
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

  const stepOptions = (): StepOptions => ({
    ...options,
    onOutput,
    timeoutMs: Math.max(0, endsAt - performance.now()),
  });
  const run = (line: string, env?: NodeJS.ProcessEnv): Promise<CommandResult> =>
    checkout.run({ ...stepOptions(), command: line, env: { ...variablesOf(owner, job), ...env } });
  const note = (line: string): void => options.onOutput(Buffer.from(`\nlandq: ${line}\n`));

  async function resultOf(ended: CommandResult, step?: string): Promise<RunResult> {
    if (succeeded(ended)) return { status: 'passed' };
    if (await isDiskFull(checkout.dir)) return noVerdict('the disk is full');
    return failureOf(ended, owner.ci.timeout, outputTail, step);
  }

  for (const step of preparationOf(owner, checkout)) {
    const result = await resultOf(await step.run(stepOptions()), step.name);
    if (result.status !== 'passed') return result;
  }
  return runCommand(command, owner, job.n, checkout, { run, resultOf, note });
}
