import { existsSync } from 'node:fs';
import { rename } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { Mask } from '@landq/processes';
import { findMatching, type Workspace } from '@landq/sandbox';
import pLimit from 'p-limit';
import type { AnalyserOptions } from './method';

export interface ToolCommand {
  /** The name of the command in error messages. */
  name: string;
  command: string;
  /** `install` gives it the user's credentials for package registries. */
  method?: 'run' | 'install';
  env?: NodeJS.ProcessEnv;
  input?: string;
  timeoutMs?: number;
}

const TIMEOUT_MS = 5 * 60_000;
const MAX_OUTPUT_BYTES = 256 * 1024 * 1024;

/** Runs Nx or the scope command in a new checkout of the target. One analysis runs at a time. */
export class TargetCheckout {
  private readonly closing = new AbortController();
  /** The checkout in use. Between uses it is kept only if it has folders to pass on. */
  private current?: Workspace;
  private readonly oneAtATime = pLimit(1);

  constructor(
    private readonly options: AnalyserOptions,
    /** The names of untracked folders, such as installed packages, that are moved from each checkout to the next. */
    private readonly keptFolders: string[] = [],
  ) {}

  /**
   * Checks out `target` and calls `work`, once every earlier use has ended. The repository also holds `others`. Only a
   * checkout with kept folders has the target's files in `dir`; any other may share them.
   */
  use<T>(target: string, work: (dir: string) => Promise<T>, others: string[] = []): Promise<T> {
    return this.oneAtATime(async () => {
      try {
        return await work(await this.checkOut(target, others));
      } finally {
        if (this.keptFolders.length === 0) await this.discard();
      }
    });
  }

  /** Runs a command in the checkout in use, and returns its output. If it fails, the error quotes its standard error. */
  async run({
    name,
    method = 'run',
    timeoutMs = this.options.timeoutMs ?? TIMEOUT_MS,
    ...command
  }: ToolCommand): Promise<string> {
    if (!this.current) throw new Error(`${name} has no checkout to run in`);
    const output: Buffer[] = [];
    let size = 0;
    let errors = '';
    const mask = new Mask(this.current.secrets);
    const result = await this.current[method]({
      ...command,
      timeoutMs,
      signal: this.closing.signal,
      onOutput: (chunk) => {
        size += chunk.length;
        if (size <= MAX_OUTPUT_BYTES) output.push(chunk);
      },
      onErrorOutput: (chunk) => (errors = mask.text(errors + chunk.toString()).slice(-8192)),
    });
    if (result.outcome !== 'exited') {
      const timedOut = result.outcome === 'timed-out';
      throw new Error(timedOut ? `${name} took over ${timeoutMs / 1000} s` : `${name} was stopped`);
    }
    const whyVoid = await this.current.whyVoid(result);
    if (whyVoid) throw new Error(`${name} gave no answer: ${whyVoid}`);
    if (result.code !== 0) {
      throw new Error(`${name} ended with ${result.signal ?? `exit code ${result.code}`}${causeIn(errors)}`);
    }
    if (size > MAX_OUTPUT_BYTES) throw new Error(`${name} printed over 256 MiB`);
    return Buffer.concat(output).toString();
  }

  async close(): Promise<void> {
    this.closing.abort();
    await this.oneAtATime(() => this.discard());
  }

  private async checkOut(target: string, others: string[]): Promise<string> {
    this.closing.signal.throwIfAborted();
    const { checkouts, access } = this.options;
    const previous = this.current;
    const isWhole = this.keptFolders.length > 0;
    const next = (this.current = await checkouts.create({ head: target, target, others, access, isWhole }));
    if (previous) await this.passOnFolders(previous.dir, next.dir).finally(() => previous.remove());
    return next.dir;
  }

  private async passOnFolders(from: string, to: string): Promise<void> {
    for (const path of await findMatching(
      from,
      this.keptFolders.map((name) => `**/${name}`),
    )) {
      const destination = join(to, path);
      if (existsSync(dirname(destination)) && !existsSync(destination))
        await rename(join(from, path), destination);
    }
  }

  private async discard(): Promise<void> {
    await this.current?.remove();
    this.current = undefined;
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
