import { randomUUID } from 'node:crypto';
import { rm } from 'node:fs/promises';
import { resolve } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { type Checkout, Checkouts, git } from '@landq/git';
import { runCommand } from '@landq/processes';
import type { AnalyserOptions } from './method';

export interface ToolCommand {
  /** The name of the command in error messages. */
  name: string;
  command: string;
  cwd: string;
  env?: NodeJS.ProcessEnv;
  input?: string;
  timeoutMs?: number;
}

const TIMEOUT_MS = 5 * 60_000;
const MAX_OUTPUT_BYTES = 256 * 1024 * 1024;
const PLAIN_GIT = ['-c', 'core.hooksPath=/dev/null', '--git-dir=.git', '--work-tree=.'];

/** A checkout of the target in which Nx or the scope command runs. One analysis uses it at a time. */
export class TargetCheckout {
  private readonly root: string;
  private readonly closing = new AbortController();
  private checkout?: Checkout;
  private lastUse: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly options: AnalyserOptions,
    /** The names of untracked folders that are not cleaned away between uses. */
    private readonly keptFolders: string[] = [],
  ) {
    this.root = resolve(options.workDir, `scopes-${randomUUID().slice(0, 8)}`);
  }

  /** Checks out `target` and calls `work`, once every earlier use has ended. */
  use<T>(target: string, work: (dir: string) => Promise<T>): Promise<T> {
    const done = this.lastUse.then(async () => work(await this.moveTo(target)));
    this.lastUse = done.catch(() => undefined);
    return done;
  }

  /** Runs a command and returns its output. If it fails, the error quotes its standard error. */
  async run({
    name,
    env,
    timeoutMs = this.options.timeoutMs ?? TIMEOUT_MS,
    ...command
  }: ToolCommand): Promise<string> {
    const output: Buffer[] = [];
    let size = 0;
    let errors = '';
    const result = await runCommand({
      ...command,
      env: { ...this.options.env, ...env },
      timeoutMs,
      signal: this.closing.signal,
      onOutput: (chunk) => {
        size += chunk.length;
        if (size <= MAX_OUTPUT_BYTES) output.push(chunk);
      },
      onErrorOutput: (chunk) => (errors = (errors + chunk.toString()).slice(-8192)),
    });
    if (result.outcome !== 'exited') {
      const timedOut = result.outcome === 'timed-out';
      throw new Error(timedOut ? `${name} took over ${timeoutMs / 1000} s` : `${name} was stopped`);
    }
    if (result.code !== 0) {
      throw new Error(`${name} ended with ${result.signal ?? `exit code ${result.code}`}${causeIn(errors)}`);
    }
    if (size > MAX_OUTPUT_BYTES) throw new Error(`${name} printed over 256 MiB`);
    return Buffer.concat(output).toString();
  }

  async close(): Promise<void> {
    this.closing.abort();
    await this.lastUse;
    await this.discard();
  }

  /**
   * Reuses the checkout if it can. It does not call `Checkout.release`, which would delete the installed
   * packages.
   */
  private async moveTo(target: string): Promise<string> {
    this.closing.signal.throwIfAborted();
    if (this.checkout) {
      const cwd = this.checkout.dir;
      try {
        await git([...PLAIN_GIT, 'checkout', '--quiet', '--force', '--detach', target], { cwd });
        const exclusions = this.keptFolders.map((name) => `--exclude=${name}`);
        await git([...PLAIN_GIT, 'clean', '--quiet', '-ffdx', ...exclusions], { cwd });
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

/**
 * Picks the first lines that mention an error, or else the last line. Many tools end with advice, not with
 * the cause.
 */
function causeIn(errors: string): string {
  const lines = stripVTControlCharacters(errors)
    .split('\n')
    .filter((line) => line.trim());
  const errorLines = lines.filter((line) => /[eE]rror\b|ERR|\bfatal\b/.test(line)).slice(0, 3);
  return lines.length === 0 ? '' : `: ${(errorLines.length > 0 ? errorLines : lines.slice(-1)).join(' ')}`;
}
