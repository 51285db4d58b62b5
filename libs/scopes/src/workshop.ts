import { randomUUID } from 'node:crypto';
import { rm } from 'node:fs/promises';
import { resolve } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { type Checkout, Checkouts, git } from '@landq/git';
import { runCommand } from '@landq/processes';
import type { AnalyserOptions } from './method';

export interface Job {
  /** What to call it in an error. */
  name: string;
  command: string;
  cwd: string;
  env?: NodeJS.ProcessEnv;
  input?: string;
  timeoutMs?: number;
}

const TIMEOUT_MS = 5 * 60_000;
const MOST_OUTPUT = 256 * 1024 * 1024;
const PLAIN_GIT = ['-c', 'core.hooksPath=/dev/null', '--git-dir=.git', '--work-tree=.'];

/** One checkout of the target, used by one analysis at a time, and the commands that run in it. */
export class Workshop {
  private readonly root: string;
  private readonly closing = new AbortController();
  private checkout?: Checkout;
  private turn: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly options: AnalyserOptions,
    /** Names of untracked folders that last from one use to the next. */
    private readonly kept: string[] = [],
  ) {
    this.root = resolve(options.workDir, `scopes-${randomUUID().slice(0, 8)}`);
  }

  at<T>(target: string, work: (dir: string) => Promise<T>): Promise<T> {
    const done = this.turn.then(async () => work(await this.moveTo(target)));
    this.turn = done.catch(() => undefined);
    return done;
  }

  /** Answers the command's output, and throws with its last words unless it succeeds. */
  async run({ name, env, timeoutMs = this.options.timeoutMs ?? TIMEOUT_MS, ...job }: Job): Promise<string> {
    const output: Buffer[] = [];
    let [size, errors] = [0, ''];
    const result = await runCommand({
      ...job,
      env: { ...this.options.env, ...env },
      timeoutMs,
      signal: this.closing.signal,
      onOutput: (chunk) => (size += chunk.length) <= MOST_OUTPUT && output.push(chunk),
      onErrorOutput: (chunk) => (errors = (errors + chunk.toString()).slice(-8192)),
    });
    if (result.outcome !== 'exited') {
      const timedOut = result.outcome === 'timed-out';
      throw new Error(timedOut ? `${name} took over ${timeoutMs / 1000} s` : `${name} was stopped`);
    }
    if (result.code !== 0) {
      throw new Error(`${name} ended with ${result.signal ?? `exit code ${result.code}`}${causeIn(errors)}`);
    }
    if (size > MOST_OUTPUT) throw new Error(`${name} printed over 256 MiB`);
    return Buffer.concat(output).toString();
  }

  async close(): Promise<void> {
    this.closing.abort();
    await this.turn;
    await this.discard();
  }

  /** Not through `release`, which would clean the installed packages away. */
  private async moveTo(target: string): Promise<string> {
    this.closing.signal.throwIfAborted();
    if (this.checkout) {
      const cwd = this.checkout.dir;
      try {
        await git([...PLAIN_GIT, 'checkout', '--quiet', '--force', '--detach', target], { cwd });
        const spared = this.kept.map((name) => `--exclude=${name}`);
        await git([...PLAIN_GIT, 'clean', '--quiet', '-ffdx', ...spared], { cwd });
        return cwd;
      } catch {
        await this.discard();
      }
    }
    this.checkout = await new Checkouts(this.options.clone, this.root).take(target);
    return this.checkout.dir;
  }

  private discard(): Promise<void> {
    this.checkout = undefined;
    return rm(this.root, { recursive: true, force: true, maxRetries: 3 });
  }
}

/** The first lines that speak of an error, since tools end with advice; or else the last line. */
function causeIn(errors: string): string {
  const lines = stripVTControlCharacters(errors)
    .split('\n')
    .filter((line) => line.trim());
  const blamed = lines.filter((line) => /[eE]rror\b|ERR|\bfatal\b/.test(line)).slice(0, 3);
  return lines.length === 0 ? '' : `: ${(blamed.length > 0 ? blamed : lines.slice(-1)).join(' ')}`;
}
