import { randomUUID } from 'node:crypto';
import { createWriteStream, statSync } from 'node:fs';
import { mkdir, open, readdir, rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';

/** Keeps the set-ups that other machines have packed, as one file for each key. It never unpacks one. */
export class PackedSetups {
  constructor(
    private readonly dir: string,
    readonly limitBytes: number,
  ) {}

  /** Returns nothing if none is stored. */
  async read(key: string): Promise<Readable | undefined> {
    const file = await open(join(this.dir, key)).catch(() => undefined);
    await file?.utimes(new Date(), new Date());
    return file?.createReadStream();
  }

  /** Stores it once it is whole. Then, while over the limit, it removes the least recently used others. */
  async add(key: string, content: Readable): Promise<void> {
    await mkdir(this.dir, { recursive: true });
    const partial = join(this.dir, randomUUID());
    try {
      await pipeline(content, createWriteStream(partial, { flush: true }));
      await rename(partial, join(this.dir, key));
    } finally {
      await rm(partial, { force: true });
    }
    await this.evict(key);
  }

  discard(key: string): Promise<void> {
    return rm(join(this.dir, key), { force: true });
  }

  private async evict(newest: string): Promise<void> {
    const files = (await readdir(this.dir)).flatMap((name) => {
      const stats = statSync(join(this.dir, name), { throwIfNoEntry: false });
      return stats ? { name, bytes: stats.size, usedAt: stats.mtimeMs } : [];
    });
    let total = 0;
    for (const { name, bytes } of files.sort((a, b) => b.usedAt - a.usedAt)) {
      total += bytes;
      if (total > this.limitBytes && name !== newest) await this.discard(name);
    }
  }
}
