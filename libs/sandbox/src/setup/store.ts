import { existsSync } from 'node:fs';
import { mkdir, readdir, rm, stat, utimes } from 'node:fs/promises';
import { join } from 'node:path';
import { removeFolder } from '../files';
import { type Made, ORIGIN_FILE, StoredResult } from './stored-result';

/** A folder that is not on offer is being written or is still in use, or else was left by a crash if it is this old. */
const UNFINISHED_MS = 60 * 60_000;

/**
 * Keeps the results of set-ups on disk. Each has a folder whose name begins with its key. It never moves, since a
 * running job may have it as a layer.
 */
export class SetupStore {
  /** The results that this process has read, by name. */
  private readonly known = new Map<string, StoredResult>();

  constructor(
    private readonly dir: string,
    private readonly limitBytes: number,
  ) {}

  /** Stores the folder `kept`. Then, while over the limit, it removes the least recently used other results. */
  async add(key: string, kept: string, made: Made): Promise<void> {
    await mkdir(this.dir, { recursive: true });
    await this.evict(await StoredResult.write(join(this.dir, `${key}-`), kept, made));
  }

  /** Likewise stores a result that another machine has packed. */
  async addPacked(key: string, file: string): Promise<void> {
    await mkdir(this.dir, { recursive: true });
    await this.evict(await StoredResult.unpack(join(this.dir, `${key}-`), file));
  }

  /** Calls `work` with a result for this key, which stays on disk meanwhile. Returns nothing if there is none. */
  async use<T>(key: string, work: (result: StoredResult) => Promise<T>): Promise<T | undefined> {
    for (const name of (await this.names()).filter((one) => one.startsWith(key))) {
      const result = await this.resultNamed(name);
      if (!result?.layer.isUsable) continue;
      const layer = result.layer.hold();
      try {
        await utimes(layer.root, new Date(), new Date()).catch(() => undefined);
        return await work(result);
      } finally {
        await layer.release();
      }
    }
    return undefined;
  }

  /** Takes a result out of use. This process's jobs that have it keep it until they end. */
  async discard(name: string): Promise<void> {
    await rm(join(this.dir, name, ORIGIN_FILE), { force: true });
    await this.known.get(name)?.layer.retire();
  }

  private names(): Promise<string[]> {
    return readdir(this.dir).catch(() => []);
  }

  private async resultNamed(name: string): Promise<StoredResult | undefined> {
    const root = join(this.dir, name);
    if (!existsSync(join(root, ORIGIN_FILE))) return undefined;
    const read = this.known.has(name) ? undefined : await StoredResult.read(root);
    // All callers must get the same one, since it counts its holders.
    if (read && !this.known.has(name)) this.known.set(name, read);
    return this.known.get(name);
  }

  private async evict(newest: string): Promise<void> {
    for (const [name, { layer }] of this.known) if (!existsSync(layer.root)) this.known.delete(name);
    const entries = [];
    for (const name of await this.names()) {
      const usedAt = await stat(join(this.dir, name)).then(
        ({ mtimeMs }) => mtimeMs,
        () => Date.now(),
      );
      const result = await this.resultNamed(name);
      if (result) entries.push({ result, usedAt });
      else if (Date.now() - usedAt > UNFINISHED_MS && !this.known.get(name)?.layer.isHeld)
        await removeFolder(join(this.dir, name));
    }

    let total = entries.reduce((sum, { result }) => sum + result.bytes, 0);
    for (const { result } of entries.sort((a, b) => a.usedAt - b.usedAt)) {
      if (total <= this.limitBytes) return;
      if (result.layer.root === newest || result.layer.isHeld) continue;
      await this.discard(result.name);
      total -= result.bytes;
    }
  }
}
