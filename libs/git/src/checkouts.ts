import { mkdir, mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import type { Clone } from './clone';
import { git } from './run';

export interface Checkout {
  dir: string;
  /** Gives the checkout back, to be cleaned and used again. */
  release(): void;
}

interface Folder {
  dir: string;
  /**
   * The folder's original git config. It is restored after each use, since a build may change it to install
   * hooks.
   */
  config: Buffer;
}

const NO_HOOKS = ['-c', 'core.hooksPath=/dev/null', '-c', 'core.fsmonitor=false'];

/**
 * A pool of clean work trees for a clone's commits. They are reused, so a checkout writes only the files that
 * differ.
 */
export class Checkouts {
  private readonly idle: Promise<Folder | undefined>[] = [];

  constructor(
    private readonly clone: Clone,
    private readonly root: string,
  ) {}

  async take(commit: string): Promise<Checkout> {
    const used = await this.idle.shift();
    if (used) {
      const checkout = await this.checkOut(used, commit).catch(() => undefined);
      if (checkout) return checkout;
    }
    return this.checkOut(await this.create(), commit);
  }

  /** Waits for the cleaning that is still going on. */
  async settle(): Promise<void> {
    await Promise.all(this.idle);
  }

  /**
   * Creates a separate repository that borrows the clone's objects, so that a build's git commands cannot
   * alter the clone.
   */
  private async create(): Promise<Folder> {
    await mkdir(this.root, { recursive: true });
    const dir = await mkdtemp(join(this.root, 'checkout-'));
    await git(['init', '--quiet', '--template=', dir]);
    await writeFile(join(dir, '.git/objects/info/alternates'), `${resolve(this.clone.dir, 'objects')}\n`);
    return { dir, config: await readFile(join(dir, '.git/config')) };
  }

  private async checkOut(folder: Folder, commit: string): Promise<Checkout> {
    try {
      await this.git(folder, ['checkout', '--quiet', '--force', '--detach', commit]);
    } catch (error) {
      await discard(folder);
      throw error;
    }
    return { dir: folder.dir, release: () => void this.idle.push(this.clean(folder)) };
  }

  private async clean(folder: Folder): Promise<Folder | undefined> {
    try {
      await writeFile(join(folder.dir, '.git/config'), folder.config);
      await rm(join(folder.dir, '.git/hooks'), { recursive: true, force: true });
      await this.git(folder, ['clean', '--quiet', '-ffdx']);
      return folder;
    } catch {
      await discard(folder);
      return undefined;
    }
  }

  /**
   * Runs git with an explicit `--git-dir`. Without it, if a build had deleted `.git`, git would search the
   * parent folders and might clean the user's own repository.
   */
  private git({ dir }: Folder, args: string[]): Promise<string> {
    return git([...NO_HOOKS, '--git-dir=.git', '--work-tree=.', ...args], { cwd: dir });
  }
}

const discard = ({ dir }: Folder): Promise<void> =>
  rm(dir, { recursive: true, force: true }).catch(() => undefined);
