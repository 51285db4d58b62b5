import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { constants } from 'node:fs';
import { lstat, mkdir, mkdtemp, readFile, readlink, rename, symlink, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { git } from '@landq/git';
import { type Command, type CommandResult, succeeded } from '@landq/processes';
import picomatch from 'picomatch';
import { findMatching, moveMissing } from './files';
import type { SetupStore } from './setup-store';
import type { Workspace } from './workspace';

export interface SetupSpec {
  command: string;
  /** Globs for the files that the command sees. */
  key: string[];
  /** Globs for what is kept of its result. */
  keep: string[];
}

type Options = Pick<Command, 'timeoutMs' | 'onOutput'> & { signal: AbortSignal };

/** A set-up under way, which every checkout with the same key waits for. */
interface Shared {
  done: Promise<CommandResult>;
  controller: AbortController;
  waiters: Set<Options>;
  /** The end of its output, for a waiter that joins late. */
  recentOutput: Buffer;
}

const SUCCESS: CommandResult = { outcome: 'exited', code: 0, signal: null };
const RECENT_BYTES = 64 * 1024;

/** The command's whole input: tracked files, with their content or a link's target. */
type KeyFiles = { path: string; mode: number; content: Buffer }[];

async function readKeyFiles(checkout: string, globs: string[]): Promise<KeyFiles> {
  const files: KeyFiles = [];
  const matches = picomatch(globs, { dot: true });
  // A glob that names a folder stands for everything in it.
  const isKey = (path: string): boolean => matches(path) || (dirname(path) !== '.' && isKey(dirname(path)));
  const tracked = await git(['ls-files', '-z', '--recurse-submodules'], { cwd: checkout });
  for (const path of tracked.split('\0').filter((name) => name && isKey(name))) {
    const file = join(checkout, path);
    const stats = await lstat(file);
    if (stats.isDirectory()) continue;
    const content = await (stats.isSymbolicLink() ? readlink(file, 'buffer') : readFile(file));
    files.push({ path, mode: stats.mode, content });
  }
  return files;
}

async function writeKeyFiles(dir: string, files: KeyFiles): Promise<void> {
  for (const { path, mode, content } of files) {
    const file = join(dir, path);
    await mkdir(dirname(file), { recursive: true });
    const isLink = (mode & constants.S_IFMT) === constants.S_IFLNK;
    await (isLink ? symlink(content, file) : writeFile(file, content, { mode }));
  }
}

/** Runs a queue's set-ups, and gives each checkout its own copy of the result. */
export class Setups {
  private readonly underWay = new Map<string, Shared>();

  constructor(
    private readonly store: SetupStore,
    private readonly queue: string,
  ) {}

  /** Puts the set-up's result into a checkout. The command runs only if no result is stored for the same key. */
  async apply(spec: SetupSpec, checkout: Workspace, options: Options): Promise<CommandResult> {
    const files = await readKeyFiles(checkout.dir, spec.key);
    const key = this.keyOf(spec, checkout, files);
    if (!this.store.has(key)) {
      const result = await this.join(key, options, (shared) =>
        this.runSetup(spec, checkout, files, key, shared),
      );
      if (!succeeded(result)) return result;
    }
    // Copying straight into the checkout would overwrite the change's own files, and write through its links.
    const copy = await mkdtemp(`${checkout.dir}-setup-`);
    await this.store.copyInto(key, copy);
    await moveMissing(copy, checkout.dir);
    return SUCCESS;
  }

  private keyOf({ command, keep }: SetupSpec, { sandbox }: Workspace, files: KeyFiles): string {
    // Native packages are built for one system and one version of Node's ABI.
    const platform = [process.platform, process.arch, process.versions.modules];
    const listing = files.map(({ path, mode, content }) => [path, mode, content.length]);
    const hash = createHash('sha256').update(
      JSON.stringify([this.queue, command, keep, sandbox, platform, listing]),
    );
    for (const { content } of files) hash.update(content);
    return hash.digest('hex');
  }

  /** Waits for the set-up of `key`, and starts it if need be. It is stopped once nobody waits for it. */
  private async join(
    key: string,
    waiter: Options,
    start: (options: Options) => Promise<CommandResult>,
  ): Promise<CommandResult> {
    if (waiter.signal.aborted) return { outcome: 'aborted' };
    const shared = this.underWay.get(key) ?? this.share(key, waiter.timeoutMs, start);
    if (shared.recentOutput.length > 0) waiter.onOutput(shared.recentOutput);
    shared.waiters.add(waiter);

    const result = await Promise.race([shared.done, once(waiter.signal, 'abort').then(() => undefined)]);
    shared.waiters.delete(waiter);
    if (result) return result;
    if (shared.waiters.size === 0) {
      this.underWay.delete(key);
      shared.controller.abort();
      // The last waiter keeps its slot until the command has stopped.
      await shared.done;
    }
    return { outcome: 'aborted' };
  }

  private share(key: string, timeoutMs: number, start: (options: Options) => Promise<CommandResult>): Shared {
    const controller = new AbortController();
    function onOutput(chunk: Buffer): void {
      shared.recentOutput = Buffer.concat([shared.recentOutput, chunk]).subarray(-RECENT_BYTES);
      for (const waiter of shared.waiters) waiter.onOutput(chunk);
    }
    const done = start({ timeoutMs, signal: controller.signal, onOutput }).finally(() => {
      if (this.underWay.get(key) === shared) this.underWay.delete(key);
    });
    const shared: Shared = { done, controller, waiters: new Set(), recentOutput: Buffer.alloc(0) };
    this.underWay.set(key, shared);
    return shared;
  }

  /** Runs the command among the key files alone, and stores what `keep` names if it succeeds. */
  private async runSetup(
    spec: SetupSpec,
    checkout: Workspace,
    files: KeyFiles,
    key: string,
    options: Options,
  ): Promise<CommandResult> {
    const workspace = await checkout.createSibling();
    try {
      await writeKeyFiles(workspace.dir, files);
      const result = await workspace.run({
        ...options,
        command: spec.command,
        env: { LANDQ_QUEUE: this.queue },
      });
      if (!succeeded(result)) return result;

      const kept = await mkdtemp(`${workspace.dir}-kept-`);

      const paths = await findMatching(workspace.dir, spec.keep);
      if (paths.length === 0)
        options.onOutput(Buffer.from('landq: nothing that the set-up made matches "keep".\n'));
      for (const path of paths) {
        await mkdir(dirname(join(kept, path)), { recursive: true });
        await rename(join(workspace.dir, path), join(kept, path));
      }
      await this.store.add(key, kept);
      return result;
    } finally {
      await workspace.remove();
    }
  }
}
