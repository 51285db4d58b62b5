import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { pathsPrintedBy, removeFolder } from '../files';

/** An empty file that is written once a layer is complete. */
const SEAL = 'sealed';

/** An edit changes a file's status time, and a deletion changes its folder's. */
const LIST_CHANGED = `for root; do
  changed=$(find "$root/files" -cnewer "$root/${SEAL}" 2>&1) && [ -z "$changed" ] || printf '%s\\0' "$root"
done`;

/** Files that are written once, and then shared by many workspaces. Nothing may write to them. */
export class Layer {
  private holders = 0;
  private isRetired = false;
  private readonly above = new Set<Layer>();
  private checking?: Promise<boolean>;

  constructor(
    readonly root: string,
    /** The layers that it adds to, topmost first. They are held for as long as it exists. */
    readonly beneath: Layer[] = [],
  ) {}

  /** Makes a layer in a new folder whose path begins with `prefix`. The caller releases it. */
  static async make(
    prefix: string,
    fill: (layer: Layer) => Promise<void>,
    beneath?: Layer[],
  ): Promise<Layer> {
    const layer = new Layer(await mkdtemp(prefix), beneath).hold();
    for (const lower of layer.beneath) lower.hold().above.add(layer);
    layer.isRetired = layer.beneath.some((lower) => lower.isRetired);
    try {
      await mkdir(layer.repo, { recursive: true });
      await fill(layer);
      await writeFile(join(layer.root, SEAL), '');
      return layer;
    } catch (error) {
      await layer.retire();
      await layer.release();
      throw error;
    }
  }

  /** Whether all of these are as they were made. Any that is not is retired. This looks at every file. */
  static async areIntact(layers: Layer[]): Promise<boolean> {
    const roots = layers.map(({ root }) => root);
    const changed = await pathsPrintedBy('sh', ['-c', LIST_CHANGED, 'sh', ...roots], '/');
    await Promise.all(layers.filter(({ root }) => changed.includes(root)).map((layer) => layer.retire()));
    return changed.length === 0;
  }

  /** It holds `repo`, and perhaps `home`, as a workspace does. */
  get files(): string {
    return join(this.root, 'files');
  }

  get repo(): string {
    return join(this.files, 'repo');
  }

  get isHeld(): boolean {
    return this.holders > 0;
  }

  /** Whether it may be given to another workspace. */
  get isUsable(): boolean {
    return (
      !this.isRetired && existsSync(join(this.root, SEAL)) && this.beneath.every((lower) => lower.isUsable)
    );
  }

  /** Callers that arrive during a check share it. */
  isIntact(): Promise<boolean> {
    return (this.checking ??= Layer.areIntact([this]).finally(() => (this.checking = undefined)));
  }

  /** Keeps it on disk until `release` is called. */
  hold(): this {
    this.holders++;
    return this;
  }

  async release(): Promise<void> {
    if (--this.holders === 0 && this.isRetired) await this.remove();
  }

  /** Takes it out of use, with the layers that add to it. Each is removed once nobody holds it. */
  async retire(): Promise<void> {
    if (this.isRetired) return;
    this.isRetired = true;
    await (this.isHeld ? Promise.all([...this.above].map((upper) => upper.retire())) : this.remove());
  }

  private async remove(): Promise<void> {
    // What cannot be removed now is removed with the folder around it.
    await removeFolder(this.root).catch(() => undefined);
    for (const lower of this.beneath) lower.above.delete(this);
    await Promise.all(this.beneath.map((lower) => lower.release()));
  }
}
