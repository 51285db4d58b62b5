import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, readdir, readFile, rename, stat, utimes, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { TransientFault } from '@landq/faults';
import { bytesUsedBy, copyContents, removeFolder } from './files';

/** A folder with no size file is being written, or was left by a crash if it is older than this. */
const UNFINISHED_MS = 60 * 60_000;

/**
 * Keeps the results of set-ups on disk, by key. Each is a folder with `files/` and `size`, which appears by a rename
 * and is removed after a rename, so that processes which share the store never use half of one.
 */
export class SetupStore {
  /** How many copies are being made of each result in this process. */
  private readonly readers = new Map<string, number>();

  constructor(
    private readonly dir: string,
    private readonly limitBytes: number,
  ) {}

  has(key: string): boolean {
    return existsSync(join(this.dir, key));
  }

  /** Stores the contents of a folder. Then, while over the limit, it removes the least recently used other results. */
  async add(key: string, folder: string): Promise<void> {
    await mkdir(this.dir, { recursive: true });
    const draft = await mkdtemp(join(this.dir, 'new-'));
    try {
      await mkdir(join(draft, 'files'));
      await copyContents(folder, join(draft, 'files'));
      await writeFile(join(draft, 'size'), String(await bytesUsedBy(draft)));
      await rename(draft, join(this.dir, key)).catch((error: unknown) => {
        // Another process may have stored the same key first.
        if (!this.has(key)) throw error;
      });
    } finally {
      await removeFolder(draft);
    }
    await this.evict(key);
  }

  /** Copies a result into an empty folder. It throws a transient fault if the result was removed meanwhile. */
  async copyInto(key: string, folder: string): Promise<void> {
    const entry = join(this.dir, key);
    const inode = (): Promise<number | undefined> =>
      stat(entry).then(
        ({ ino }) => ino,
        () => undefined,
      );
    this.readers.set(key, (this.readers.get(key) ?? 0) + 1);
    try {
      const before = await inode();
      const [copy] = await Promise.allSettled([
        utimes(entry, new Date(), new Date()).then(() => copyContents(join(entry, 'files'), folder)),
      ]);
      // `cp` may succeed with files missing if they are deleted while it works.
      if (before === undefined || before !== (await inode())) {
        throw new TransientFault('the stored set-up was removed while it was being copied');
      }
      if (copy.status === 'rejected') throw copy.reason;
    } finally {
      const left = (this.readers.get(key) ?? 1) - 1;
      if (left > 0) this.readers.set(key, left);
      else this.readers.delete(key);
    }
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
      const doomed = join(this.dir, `old-${randomUUID()}`);
      // If the rename fails, another process has removed it.
      await rename(join(this.dir, name), doomed).catch(() => undefined);
      await removeFolder(doomed);
      total -= bytes;
    }
  }
}
