import { spawn } from 'node:child_process';
import { setImmediate } from 'node:timers/promises';
import { showsShortage, TransientFault } from '@landq/faults';
import { signalGroup } from '@landq/processes';
import pLimit from 'p-limit';
import { withoutCredentials } from './credentials';
import { gitEnvironment } from './environment';

export interface GitOptions {
  cwd?: string;
  input?: string | Buffer;
  /** These variables are added to the process's own environment. */
  env?: NodeJS.ProcessEnv;
  timeoutMs?: number;
  /** Words that go before `git`, such as a program that starts it in a sandbox. */
  prefix?: string[];
  /** How the output is decoded. The default is UTF-8. */
  encoding?: BufferEncoding;
}

export interface GitResult {
  /** The exit code, or null if git was killed, for example at its time limit. */
  code: number | null;
  stdout: string;
  stderr: string;
}

/** Starting a process blocks Node for milliseconds. With one start in each turn of its loop, a crowd lets leases be renewed. */
const inTurn = pLimit(1);

/** Git gets its own process group, so that a time limit also ends ssh, and Ctrl-C does not cut a push short. */
function spawnGit(
  args: string[],
  { cwd, input, env, timeoutMs, encoding, prefix = [] }: GitOptions = {},
): Promise<GitResult> {
  return new Promise((resolve, reject) => {
    const [program = 'git', ...words] = [...prefix, 'git', ...args];
    const child = spawn(program, words, {
      cwd,
      env: gitEnvironment(env),
      detached: true,
      stdio: [input === undefined ? 'ignore' : 'pipe', 'pipe', 'pipe'],
    });
    const stdout: Buffer[] = [];
    const stderr: Buffer[] = [];
    child.stdout?.on('data', (chunk: Buffer) => stdout.push(chunk));
    child.stderr?.on('data', (chunk: Buffer) => stderr.push(chunk));
    // Git may exit before it has read all of its input. The write error is ignored, since the exit code
    // reports any failure.
    child.stdin?.on('error', () => undefined).end(input);

    const giveUp = (afterMs: number): void => {
      signalGroup(child, 'SIGTERM');
      resolve({ code: null, stdout: '', stderr: `no answer within ${afterMs / 1000} s` });
    };
    const timer = timeoutMs === undefined ? undefined : setTimeout(() => giveUp(timeoutMs), timeoutMs);
    child.on('error', reject).on('close', (code) => {
      clearTimeout(timer);
      resolve({
        code,
        stdout: Buffer.concat(stdout).toString(encoding),
        stderr: withoutCredentials(Buffer.concat(stderr).toString()),
      });
    });
  });
}

/**
 * Runs git and returns its result, whatever the exit code. It throws a transient fault if git ran short of processes or
 * the like, since a caller would take that exit code for an answer, such as "no such commit".
 */
export async function tryGit(args: string[], options?: GitOptions): Promise<GitResult> {
  await inTurn(() => setImmediate());
  const result = await spawnGit(args, options);
  const ownLines =
    result.code === 0 ? [] : result.stderr.split('\n').filter((line) => !line.startsWith('remote:'));
  const shortage = ownLines.find(showsShortage);
  if (shortage) throw new TransientFault(`git could not do its work on this machine: ${shortage.trim()}`);
  return result;
}

/** A git that was killed, as when a service manager stops landq, says nothing about the work. */
export const gitFailure = (args: string[], { code, stderr }: GitResult): Error =>
  new (code === null ? TransientFault : Error)(
    `git ${args.find((arg) => /^[a-z][a-z-]+$/.test(arg))} failed: ${stderr.trim() || (code === null ? 'it was killed' : `exit ${code}`)}`,
  );

/** Returns git's output without the last newline. It throws if git failed. */
export function outputOf(args: string[], result: GitResult): string {
  if (result.code !== 0) throw gitFailure(args, result);
  return result.stdout.replace(/\n$/, '');
}

/** Runs git and returns its output. It throws if git fails. */
export async function git(args: string[], options?: GitOptions): Promise<string> {
  return outputOf(args, await tryGit(args, options));
}
