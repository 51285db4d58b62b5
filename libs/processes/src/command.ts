import { spawn } from 'node:child_process';
import { once } from 'node:events';
import type { Readable } from 'node:stream';
import { finished } from 'node:stream/promises';
import { setTimeout as delay } from 'node:timers/promises';
import { DIE_WITH_OWNER, signalGroup } from './group';

export interface Command {
  command: string;
  /** Words that go before `sh`, such as a program that starts it in a sandbox. */
  prefix?: string[];
  cwd: string;
  /** The command's whole environment. It inherits nothing from this process. */
  env: NodeJS.ProcessEnv;
  input?: string;
  timeoutMs: number;
  signal?: AbortSignal;
  /** Once this resolves, what is left of the command is killed at once. */
  over?: Promise<void>;
  onOutput(chunk: Buffer): void;
  /**
   * Receives standard error. If it is absent, both streams go to `onOutput` in the order in which they were
   * written.
   */
  onErrorOutput?: (chunk: Buffer) => void;
}

export type CommandResult =
  | { outcome: 'exited'; code: number | null; signal: NodeJS.Signals | null }
  | { outcome: 'timed-out' | 'aborted' };

export const SUCCESS: CommandResult = { outcome: 'exited', code: 0, signal: null };

export const succeeded = (result: CommandResult): boolean => result.outcome === 'exited' && result.code === 0;

/** How long a command has to exit after SIGTERM, before it is killed. */
const STOP_GRACE_MS = 3_000;
/** How long to wait for the last output. A daemon that left the process group could hold it open for ever. */
const OUTPUT_GRACE_MS = 1_000;

const WRAPPER_SCRIPT = `${DIE_WITH_OWNER} exec "$@" 3<&-`;

async function waitAtMost(ms: number, work: Promise<unknown>): Promise<void> {
  await Promise.race([work, delay(ms, undefined, { ref: false })]);
}

/**
 * Runs a command through `sh` in its own process group. When this returns, no process of that group is
 * running.
 */
export async function runCommand(options: Command): Promise<CommandResult> {
  const { command, prefix = [], cwd, env, input, timeoutMs, signal, onOutput, onErrorOutput } = options;
  if (signal?.aborted) return { outcome: 'aborted' };

  const child = spawn(
    '/bin/sh',
    ['-c', onErrorOutput ? WRAPPER_SCRIPT : `${WRAPPER_SCRIPT} 2>&1`, 'sh', ...prefix, 'sh', '-c', command],
    {
      cwd,
      env,
      detached: true,
      stdio: [input === undefined ? 'ignore' : 'pipe', 'pipe', onErrorOutput ? 'pipe' : 'ignore', 'pipe'],
    },
  );
  const exited = once(child, 'exit') as Promise<[number | null, NodeJS.Signals | null]>;
  child.stdin?.on('error', () => undefined).end(input);
  child.stdout?.on('data', onOutput);
  if (onErrorOutput) child.stderr?.on('data', onErrorOutput);
  const streams = [child.stdout, child.stderr].filter((stream): stream is Readable => Boolean(stream));
  const drained = Promise.allSettled(streams.map((stream) => finished(stream)));

  let interrupt: (outcome: 'timed-out' | 'aborted') => void = () => undefined;
  const interrupted = new Promise<'timed-out' | 'aborted'>((resolve) => (interrupt = resolve));
  const onAbort = (): void => interrupt('aborted');
  const timer = setTimeout(() => interrupt('timed-out'), timeoutMs);
  signal?.addEventListener('abort', onAbort);
  void options.over?.then(() => signalGroup(child, 'SIGKILL'));

  try {
    const first = await Promise.race([exited, interrupted]);
    if (typeof first !== 'string') return { outcome: 'exited', code: first[0], signal: first[1] };
    signalGroup(child, 'SIGTERM');
    await waitAtMost(STOP_GRACE_MS, Promise.all([exited, drained]));
    return { outcome: first };
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener('abort', onAbort);
    signalGroup(child, 'SIGKILL');
    await exited.catch(() => undefined);
    await waitAtMost(OUTPUT_GRACE_MS, drained);
    for (const stream of child.stdio) stream?.destroy();
  }
}
