import { constants, existsSync, mkdirSync, statSync } from 'node:fs';
import { copyFile, mkdir, mkdtemp, readdir, writeFile } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { TransientFault } from '@landq/faults';
import { type Clone, git } from '@landq/git';
import pLimit from 'p-limit';
import { isDiskFull, removeFolder } from './files';
import type { Access, WorkspaceHost } from './access';
import { Workspace } from './workspace';

export interface CheckoutSpec {
  /** The commit to check out. */
  head: string;
  /** The target's commit that `head` was made on. */
  target: string;
  /** If it is given, `origin/BRANCH` points at `target`. */
  branch?: string;
  /** Other commits that the repository must hold. */
  others?: string[];
  access: Access;
}

/** A `.git` folder that holds the history up to `commit`, to be copied for each checkout. */
interface Template {
  dir: string;
  commit: string;
  /** Its contents are listed once, which makes a copy several times faster than walking it each time. */
  folders: string[];
  files: string[];
  /** How much more time checkouts may spend on packing before the template is replaced. */
  packingMsLeft: number;
}

/**
 * Each checkout packs the commits since the template's, which gets slower as the target moves on. A template is
 * replaced once that has taken this many times as long as making it did.
 */
const PACKING_PER_TEMPLATE = 4;

/** The repositories are short-lived, so nothing needs to be flushed to disk. */
const NO_FSYNC = ['-c', 'core.fsync=none'];
const PLAIN_CHECKOUT = [
  'core.hooksPath=/dev/null',
  'core.fsmonitor=false',
  // One worker for each core writes the files, unless there are too few to be worth starting workers for.
  'checkout.workers=0',
  'checkout.thresholdForParallelism=1000',
  // LFS files stay pointers, whether or not git-lfs is installed.
  'filter.lfs.process=',
  'filter.lfs.smudge=',
  'filter.lfs.required=false',
].flatMap((setting) => ['-c', setting]);

/**
 * Makes a new repository and work tree for each use. It has its own copy of the objects, so it does not depend on the
 * clone, and nothing that is done in it can reach the clone or another checkout.
 */
export class Checkouts {
  private template?: Template;
  /** A template must not be replaced while it is being copied. */
  private readonly oneAtATime = pLimit(1);

  constructor(
    private readonly host: WorkspaceHost,
    private readonly clone: Clone,
    /** The URL of `origin`. It must hold no credential. */
    private readonly origin: string,
  ) {}

  /** The commits must be in the clone. The caller removes the workspace. */
  async create({ head, target, branch, others = [], access }: CheckoutSpec): Promise<Workspace> {
    const workspace = await Workspace.create(this.host, { ...access, origin: this.origin });
    const gitDir = join(workspace.dir, '.git');
    try {
      const template = await this.oneAtATime(() => this.copyTemplate(target, gitDir));
      if (branch) {
        const ref = join(gitDir, 'refs/remotes/origin', branch);
        await mkdir(dirname(ref), { recursive: true });
        await writeFile(ref, `${target}\n`);
      }
      const checkout = ['checkout', '--quiet', '--force', '--no-recurse-submodules', '--detach', head];
      const inWorkspace = [...NO_FSYNC, ...PLAIN_CHECKOUT, '--git-dir=.git', '--work-tree=.'];
      const steps = [
        this.packSince(template, gitDir, [head, target, ...others]),
        git([...inWorkspace, ...checkout], { cwd: workspace.dir, env: this.borrowing() }),
      ];
      // Both must have ended before the folder may be removed.
      await Promise.allSettled(steps);
      await Promise.all(steps);
      return workspace;
    } catch (error) {
      // A damaged template may be the cause, so the next checkout makes a new one.
      if (this.template) this.template.packingMsLeft = -Infinity;
      // git often says only that it could not write a file.
      const isFull = await isDiskFull(workspace.dir);
      await workspace.remove();
      throw isFull ? new TransientFault(`the disk of ${this.host.area.shared} is full`) : error;
    }
  }

  /** Returns the template that was copied. */
  private async copyTemplate(target: string, gitDir: string): Promise<Template> {
    if (!this.template || !(await this.isUsable(this.template, target))) {
      if (this.template) await removeFolder(dirname(this.template.dir));
      this.template = undefined;
      this.template = await this.makeTemplate(target);
    }
    const { template } = this;
    const { dir, folders, files } = template;
    for (const folder of folders) mkdirSync(join(gitDir, folder), { recursive: true });
    await Promise.all(
      files.map((file) => copyFile(join(dir, file), join(gitDir, file), constants.COPYFILE_FICLONE)),
    );
    return template;
  }

  /** After a force push, the template may hold commits that were purged from the target. */
  private async isUsable({ dir, commit, packingMsLeft }: Template, target: string): Promise<boolean> {
    if (packingMsLeft < 0 || !existsSync(dir)) return false;
    return this.clone.isAncestor(commit, target).catch(() => false);
  }

  private async makeTemplate(commit: string): Promise<Template> {
    const began = performance.now();
    const parent = await mkdtemp(join(this.host.area.dir, 'template-'));
    const dir = join(parent, '.git');
    try {
      await git(['init', '--quiet', '--template=', '--object-format=sha1', parent], {
        env: { GIT_DEFAULT_REF_FORMAT: 'files' },
      });
      await git([`--git-dir=${dir}`, 'remote', 'add', '--', 'origin', this.origin]);
      // Tools that install hooks expect these folders, which git's own template would have made.
      await Promise.all(['hooks', 'info'].map((name) => mkdir(join(dir, name), { recursive: true })));
      await this.packInto(dir, [commit]);
      const entries = await readdir(dir, { recursive: true });
      const folders = entries.filter((entry) => statSync(join(dir, entry)).isDirectory());
      const files = entries.filter((entry) => !folders.includes(entry));
      return {
        dir,
        commit,
        folders,
        files,
        packingMsLeft: PACKING_PER_TEMPLATE * (performance.now() - began),
      };
    } catch (error) {
      await removeFolder(parent);
      throw error;
    }
  }

  /** Lets one git command read the clone's objects, and leaves no trace of that in the checkout. */
  private borrowing(): NodeJS.ProcessEnv {
    // The quotes keep a colon in the path from being read as a separator.
    return { GIT_ALTERNATE_OBJECT_DIRECTORIES: JSON.stringify(resolve(this.clone.dir, 'objects')) };
  }

  private async packSince(template: Template, gitDir: string, commits: string[]): Promise<void> {
    const began = performance.now();
    await this.packInto(gitDir, [...commits, `^${template.commit}`]);
    template.packingMsLeft -= performance.now() - began;
  }

  /** Copies the objects of `revisions` from the clone into one pack. */
  private async packInto(gitDir: string, revisions: string[]): Promise<void> {
    const pack = ['pack-objects', '--quiet', '--revs', '--non-empty', '--delta-base-offset'];
    await git([...NO_FSYNC, `--git-dir=${gitDir}`, ...pack, join(gitDir, 'objects/pack/pack')], {
      input: `${revisions.join('\n')}\n`,
      env: this.borrowing(),
    });
  }
}
