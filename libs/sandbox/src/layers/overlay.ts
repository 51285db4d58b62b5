import { existsSync, lstatSync, type Stats } from 'node:fs';
import { join } from 'node:path';
import type { Command } from '@landq/processes';
import type { Layer } from './layer';

/** overlayfs refuses to rename a folder of a shared layer. pnpm prints the excluded form when it has coped. */
const REFUSED_RENAME = /cross-device link(?! not permitted, link )/i;

type Listeners = Pick<Command, 'onOutput' | 'onErrorOutput'>;

/** Where a checkout's layers come from. */
export interface OverlaySource {
  /** Writes the commit and its history into an empty folder. */
  copyTo(dir: string): Promise<void>;
  /** Makes later checkouts whole copies. */
  stopSharing(): void;
}

/** A whiteout marks a path as deleted from the layers beneath. */
const isWhiteout = (stats: Stats): boolean => stats.isCharacterDevice();

/** The shared layers that a workspace's commands see beneath their own writes. It holds them until `release`. */
export class Overlay {
  /** Whether a command said that it could not rename a folder. */
  hasRefusedRename = false;
  private setup?: Layer;

  constructor(
    private readonly candidate: Layer,
    readonly source: OverlaySource,
  ) {}

  /** Topmost first. The set-up is on top, since a file that the candidate deletes would otherwise hide one of its own. */
  get layers(): Layer[] {
    return [this.setup ?? [], this.candidate, this.candidate.beneath].flat();
  }

  /** The folders of the layers that have this part of a workspace, topmost first. */
  foldersOf(part: 'repo' | 'home'): string[] {
    return this.layers
      .map(({ files }) => join(files, part))
      .filter((dir) => part === 'repo' || existsSync(dir));
  }

  /** Whether the checkout has nothing at this path, and only folders on the way to it. */
  isFree(path: string): boolean {
    let folders = this.foldersOf('repo');
    for (const name of path.split('/')) {
      const files = folders.map((folder) => join(folder, name));
      const stats = files.map((file) => lstatSync(file, { throwIfNoEntry: false }));
      const top = stats.find(Boolean);
      if (!top || isWhiteout(top)) return true;
      if (!top.isDirectory()) return false;
      folders = files.filter((_, at) => stats[at]?.isDirectory());
    }
    return false;
  }

  /** The set-up's paths must be free. */
  addSetup(setup: Layer): void {
    this.setup = setup.hold();
  }

  /** Returns listeners that pass a command's output on, and notice a refused rename in it. */
  listenTo({ onOutput, onErrorOutput }: Listeners): Listeners {
    const before = (listener: Listeners['onOutput']) => (chunk: Buffer) => {
      this.hasRefusedRename ||= REFUSED_RENAME.test(chunk.toString('latin1'));
      listener(chunk);
    };
    return { onOutput: before(onOutput), onErrorOutput: onErrorOutput && before(onErrorOutput) };
  }

  async release(): Promise<void> {
    await Promise.all([this.candidate.release(), this.setup?.release()]);
  }
}
