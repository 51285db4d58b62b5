import { createWriteStream } from 'node:fs';
import { cp, readFile, writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { createGzip } from 'node:zlib';
import { z } from 'zod';
import { archiveOf, extract } from '../archives';
import { bytesUsedBy, copyContents } from '../files';
import { Layer } from '../layers/layer';
import { findPathHolders, relocate } from './kept';

const Origin = z.object({
  /** The workspace that made the result. */
  root: z.string(),
  /** What `keep` matched. */
  paths: z.array(z.string()),
  /** The files that hold the workspace's path. */
  holders: z.array(z.string()),
  bytes: z.number(),
});
type Origin = z.infer<typeof Origin>;

export type Made = Pick<Origin, 'root' | 'paths'>;

/** A result is on offer for as long as its folder has this file, which is written last. */
export const ORIGIN_FILE = 'origin';

/** What was kept from one run of a set-up. */
export class StoredResult {
  private constructor(
    readonly layer: Layer,
    private readonly origin: Origin,
  ) {}

  /** Copies the folder `kept` to a new one whose path begins with `prefix`. */
  static async write(prefix: string, kept: string, made: Made): Promise<string> {
    const holders = await findPathHolders(kept, made.root);
    const { root } = await Layer.make(prefix, ({ files }) => copyContents(kept, files));
    const origin: Origin = { ...made, holders, bytes: await bytesUsedBy(root) };
    await writeFile(join(root, ORIGIN_FILE), JSON.stringify(origin));
    return root;
  }

  /** Like `write`, but from a file that `pack` wrote on another machine. */
  static async unpack(prefix: string, file: string): Promise<string> {
    return (await Layer.make(prefix, ({ root }) => extract(file, root, { gzip: true }))).root;
  }

  /** Returns nothing if the folder is being written, or is no longer on offer. */
  static read(root: string): Promise<StoredResult | undefined> {
    return readFile(join(root, ORIGIN_FILE), 'utf8')
      .then((text) => new StoredResult(new Layer(root), Origin.parse(JSON.parse(text))))
      .catch(() => undefined);
  }

  async pack(file: string): Promise<void> {
    const archive = archiveOf([this.layer.root], [basename(this.layer.files), ORIGIN_FILE]);
    await pipeline(archive, createGzip({ level: 1 }), createWriteStream(file));
  }

  get name(): string {
    return basename(this.layer.root);
  }

  get bytes(): number {
    return this.origin.bytes;
  }

  get pathsInRepo(): string[] {
    return this.origin.paths.flatMap((path) => /^repo\/(.*)/s.exec(path)?.[1] ?? []);
  }

  /**
   * Copies it into an empty folder, for use in the workspace at `root`. A workspace that shares the rest needs only the
   * files that hold a path. Returns false if the result is damaged.
   */
  async copyInto(folder: string, root: string, { onlyHolders = false } = {}): Promise<boolean> {
    const { layer, origin } = this;
    const [copy] = await Promise.allSettled([
      onlyHolders ? this.copyHolders(folder) : copyContents(layer.files, folder),
    ]);
    // `cp` may succeed with files missing if they are removed meanwhile, so a whole copy needs a check of its own.
    if (!(await (onlyHolders ? layer.isIntact() : Layer.areIntact([layer])))) return false;
    if (copy.status === 'rejected') throw copy.reason;
    for (const file of origin.holders) await relocate(join(folder, file), origin.root, root);
    return true;
  }

  private async copyHolders(folder: string): Promise<void> {
    const asItIs = { verbatimSymlinks: true, preserveTimestamps: true };
    for (const file of this.origin.holders)
      await cp(join(this.layer.files, file), join(folder, file), asItIs);
  }
}
