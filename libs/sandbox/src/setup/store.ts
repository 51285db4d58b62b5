import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, readdir, readFile, rename, stat, utimes, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';
import { bytesUsedBy, copyContents, pathsPrintedBy, removeFolder } from '../files';
import { findPathHolders, relocate } from './kept';

/** A folder with no size file is being written, or was left by a crash if it is older than this. */
const UNFINISHED_MS = 60 * 60_000;

/** The workspace that made a result, and the files that hold its path. No two results have the same `root`. */
const Origin = z.object({ root: z.string(), holders: z.array(z.string()) });
type Origin = z.infer<typeof Origin>;

/**
 * Keeps the results of set-ups on disk, by key. Each is a folder with `files/`, `origin` and `size`, which appears by
 * a rename and is removed after a rename, so that processes which share the store never use half of one.
 */
export class SetupStore {
  /** How many copies are being made of each result in this process. */
  private readonly readers = new Map<string, number>();

  constructor(
    private readonly dir: string,
    private readonly limitBytes: number,
  ) {}

  /**
   * Stores what was kept from the workspace at `root`. Then, while over the limit, it removes the least recently used
   * other results.
   */
  async add(key: string, kept: string, root: string): Promise<void> {
    await mkdir(this.dir, { recursive: true });
    const draft = await mkdtemp(join(this.dir, 'new-'));
    try {
      const origin: Origin = { root, holders: await findPathHolders(kept, root) };
      await mkdir(join(draft, 'files'));
      await copyContents(kept, join(draft, 'files'));
      await writeFile(join(draft, 'origin'), JSON.stringify(origin));
      await writeFile(join(draft, 'size'), String(await bytesUsedBy(draft)));
      await rename(draft, join(this.dir, key)).catch((error: unknown) => {
        // Another process may have stored the same key first.
        if (!existsSync(join(this.dir, key))) throw error;
      });
    } finally {
      await removeFolder(draft);
    }
    await this.evict(key);
  }

  /**
   * Copies a result into an empty folder, for use in the workspace at `root`, and returns a name for that result. It
   * returns nothing if there is none, or if it was damaged, in which case it is removed.
   */
  async copyInto(key: string, folder: string, root: string): Promise<string | undefined> {
    const entry = join(this.dir, key);
    if (!existsSync(entry)) return undefined;
    this.readers.set(key, (this.readers.get(key) ?? 0) + 1);
    try {
      const origin = await this.originOf(key);
      const [copy] = await Promise.allSettled([
        utimes(entry, new Date(), new Date()).then(() => copyContents(join(entry, 'files'), folder)),
      ]);
      const isWhole = await this.isUntouched(key);
      // `cp` may succeed with files missing if another process removes the result meanwhile.
      if (origin?.root !== (await this.originOf(key))?.root) return undefined;
      if (!origin || !isWhole) return void (await this.remove(key));
      if (copy.status === 'rejected') throw copy.reason;
      for (const file of origin.holders) await relocate(join(folder, file), origin.root, root);
      return origin.root;
    } finally {
      const left = (this.readers.get(key) ?? 1) - 1;
      if (left > 0) this.readers.set(key, left);
      else this.readers.delete(key);
    }
  }

  /** Removes the result that `copyInto` gave this name, unless another has replaced it. */
  async discard(key: string, name: string): Promise<void> {
    if ((await this.originOf(key))?.root === name) await this.remove(key);
  }

  private originOf(key: string): Promise<Origin | undefined> {
    return readFile(join(this.dir, key, 'origin'), 'utf8')
      .then((text) => Origin.parse(JSON.parse(text)))
      .catch(() => undefined);
  }

  /** `size` is written last. An edit changes a file's status time, and a deletion changes its folder's. */
  private isUntouched(key: string): Promise<boolean> {
    return pathsPrintedBy('find', ['files', '-cnewer', 'size', '-print0'], join(this.dir, key)).then(
      (changed) => changed.length === 0,
      () => false,
    );
  }

  private async remove(key: string): Promise<void> {
    const doomed = join(this.dir, `old-${randomUUID()}`);
    // If the rename fails, another process has removed it.
    await rename(join(this.dir, key), doomed).catch(() => undefined);
    await removeFolder(doomed);
  }

  private async evict(newest: string): Promise<void> {
    const entries = [];
    for (const name of await readdir(this.dir)) {
      const usedAt = await stat(join(this.dir, name)).then(
        ({ mtimeMs }) => mtimeMs,
        () => Date.now(),
      );
      const size = await readFile(join(this.dir, name, 'size'), 'utf8').catch(() => undefined);
      const isResult = size !== undefined && !name.includes('-');
      if (isResult) entries.push({ name, usedAt, bytes: Number(size) });
      else if (Date.now() - usedAt > UNFINISHED_MS) await removeFolder(join(this.dir, name));
    }

    let total = entries.reduce((sum, { bytes }) => sum + bytes, 0);
    for (const { name, bytes } of entries.sort((a, b) => a.usedAt - b.usedAt)) {
      if (total <= this.limitBytes) return;
      if (name === newest || this.readers.has(name)) continue;
      await this.remove(name);
      total -= bytes;
    }
  }
}
