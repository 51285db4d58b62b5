import { formatDuration } from '@landq/config';
import { showsShortage } from '@landq/faults';
import { type CommandResult, succeeded } from '@landq/processes';
import { isDiskFull, type StepOptions, type Workspace } from '@landq/sandbox';
import type { Ending, ExecutorPort, Task } from './task';

/** A shell, and bubblewrap, report a child's death by SIGHUP, SIGINT, SIGKILL or SIGTERM with these exit codes. */
const KILLED_CODES = [129, 130, 137, 143];
const KILLING_SIGNALS = ['SIGHUP', 'SIGINT', 'SIGKILL', 'SIGTERM'];
/** The disk may have room again by the time that landq looks. The last form is how dash reports any failed write. */
const OUT_OF_DISK = /no space left on device|disk quota exceeded|\bENOSPC\b|: (?:echo|printf): I\/O error/i;
const TAIL_LENGTH = 8_192;

const HAS_ALL_FILES = 'missing=$(git -c core.fsmonitor=false ls-files --deleted) && [ -z "$missing" ]';
const HAS_ALL_FILES_MS = 60_000;

/** Runs commands in one checkout, within one time limit, and says what each one's end means. */
export class Shell {
  private readonly endsAt: number;
  private outputTail = '';

  constructor(
    private readonly task: Pick<Task, 'variables' | 'timeoutMs'>,
    readonly checkout: Workspace,
    private readonly output: Pick<ExecutorPort, 'signal' | 'log'>,
  ) {
    this.endsAt = performance.now() + task.timeoutMs;
  }

  /** The options for a command that starts now. */
  get options(): StepOptions {
    return {
      signal: this.output.signal,
      timeoutMs: Math.max(0, this.endsAt - performance.now()),
      onOutput: (chunk) => {
        this.outputTail = (this.outputTail + chunk.subarray(-TAIL_LENGTH).toString()).slice(-TAIL_LENGTH);
        this.output.log(chunk);
      },
    };
  }

  /** `step` is what a failure's detail calls the command, unless it is the main one. */
  async run(command: string, step?: string, env?: NodeJS.ProcessEnv): Promise<Ending> {
    const ended = await this.checkout.run({
      ...this.options,
      command,
      env: { ...this.task.variables, ...env },
    });
    return this.endingOf(ended, step);
  }

  /** Writes a line to the log. */
  note(line: string): void {
    this.output.log(Buffer.from(`\nlandq: ${line}\n`));
  }

  async endingOf(ended: CommandResult, step?: string): Promise<Ending> {
    // Tests that were deleted cannot fail, so not even exit 0 counts.
    const whyVoid = await this.checkout.whyVoid(ended);
    if (whyVoid) return { status: 'no-verdict', detail: whyVoid };
    if (succeeded(ended)) return { status: 'passed' };
    if (await isDiskFull(this.checkout.dir)) return { status: 'no-verdict', detail: 'the disk is full' };

    const where = step ? `${step}: ` : '';
    if (ended.outcome === 'timed-out')
      return { status: 'timed-out', detail: `${where}stopped after ${formatDuration(this.task.timeoutMs)}` };
    if (ended.outcome !== 'exited') return { status: 'stopped' };

    const { code, signal } = ended;
    const wasKilled = signal ? KILLING_SIGNALS.includes(signal) : KILLED_CODES.includes(code ?? 0);
    const cause = await this.outsideCause(wasKilled);
    const detail = `${where}${signal ? `killed by ${signal}` : `exit ${code}`}${cause ? `, with ${cause}` : ''}`;
    return { status: 'failed', detail, wasDisturbed: wasKilled || cause !== undefined };
  }

  /** What may have made the last command fail, other than its commit. */
  private async outsideCause(wasKilled: boolean): Promise<string | undefined> {
    if (OUT_OF_DISK.test(this.outputTail)) return 'no space left';
    if (showsShortage(this.outputTail)) return 'the machine short of processes, memory or file handles';
    return wasKilled || (await this.hasAllFiles()) ? undefined : 'files of its checkout deleted';
  }

  /** git runs in the sandbox, since a command may have changed the repository's settings. */
  private async hasAllFiles(): Promise<boolean> {
    const quietly = { signal: this.output.signal, timeoutMs: HAS_ALL_FILES_MS, onOutput: () => undefined };
    return succeeded(await this.checkout.run({ ...quietly, command: HAS_ALL_FILES }));
  }
}
