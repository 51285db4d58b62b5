import { createHash, randomUUID } from 'node:crypto';
import { existsSync, statSync } from 'node:fs';
import { mkdir, mkdtemp, rename, rm, writeFile } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { deflateSync } from 'node:zlib';
import { TransientFault } from '@landq/faults';
import { LRUCache } from 'lru-cache';
import { failsCheck, isUnusable, showsDamageIn, suggestsDamage } from './damage';
import { type GitObject, ObjectReader } from './object-reader';
import { git, gitFailure, type GitOptions, type GitResult, outputOf, tryGit } from './run';

// Entries expire long before `tidy` may prune an object, so the caches never name one that has left the disk.
const CACHE_LIMITS = { max: 20_000, ttl: 3_600_000 };

// A check reads the whole history, and a broken remote gives cause for one at every retry.
const CHECK_EVERY_MS = 60_000;

/** A local bare repository. It is only a cache of the remote, and may be deleted at any time. */
export class Clone {
  /** The objects that are known to be in the clone, along with every object that they refer to. */
  readonly present = new LRUCache<string, true>(CACHE_LIMITS);
  private readonly results = new LRUCache<string, Promise<unknown>>(CACHE_LIMITS);
  private opening?: Promise<void>;
  /** The `identity` of the repository that the caches describe. */
  private opened?: string;
  private checkedAt = -Infinity;
  private reader?: ObjectReader;
  readonly dir: string;

  constructor(dir: string) {
    this.dir = resolve(dir);
  }

  /** Tells this repository from one that any process makes in its place. It is undefined if there is none. */
  identity(): string | undefined {
    const head = statSync(join(this.dir, 'HEAD'), { throwIfNoEntry: false });
    return head && `${head.ino} ${head.mtimeMs}`;
  }

  /** Makes the clone if it is missing or unusable. */
  async open(): Promise<void> {
    if (this.opened !== undefined && this.opened === this.identity()) return;
    this.opening ??= this.reopen().finally(() => (this.opening = undefined));
    await this.opening;
  }

  private async reopen(): Promise<void> {
    const found = this.identity();
    if (found && (await isUnusable(this.dir))) await this.discard(found);
    if (!this.identity()) await this.create();
    this.reader?.close();
    this.present.clear();
    this.results.clear();
    this.opened = this.identity();
  }

  /** Removes the repository, unless another process has replaced it. The rename takes it away at once. */
  private async discard(identity: string): Promise<void> {
    if (this.identity() !== identity) return;
    const aside = `${this.dir}-${randomUUID()}`;
    await rename(this.dir, aside).catch((error: NodeJS.ErrnoException) => {
      if (error.code !== 'ENOENT') throw error;
    });
    await rm(aside, { recursive: true, force: true, maxRetries: 3 });
  }

  /**
   * Creates the repository in a temporary folder and then renames it, so that no process ever sees it half
   * made.
   */
  private async create(): Promise<void> {
    await mkdir(dirname(this.dir), { recursive: true });
    const temporary = await mkdtemp(`${this.dir}-`);
    await git(['init', '--quiet', '--bare', '--template=', temporary]);
    if (!existsSync(join(this.dir, 'HEAD'))) await rm(this.dir, { recursive: true, force: true });
    await rename(temporary, this.dir).catch(() => rm(temporary, { recursive: true }));
  }

  /** Throws a transient fault if the repository is no longer the one that had this identity. */
  assertStill(identity: string | undefined): void {
    if (this.identity() !== identity)
      throw new TransientFault(
        "landq's own clone of the repository was damaged or deleted, and is being made again",
      );
  }

  /**
   * Takes the error output of a git command that read the clone's objects. If the clone is damaged, this
   * removes it and throws a transient fault, so that the retry fetches everything again.
   */
  async discardIfDamaged(stderr: string, identity = this.opened): Promise<void> {
    if (identity === undefined) return;
    if (showsDamageIn(this.dir, stderr) || (suggestsDamage(stderr) && (await this.failsCheck())))
      await this.discard(identity);
    this.assertStill(identity);
  }

  private async failsCheck(): Promise<boolean> {
    if (performance.now() - this.checkedAt < CHECK_EVERY_MS) return false;
    this.checkedAt = performance.now();
    return failsCheck(this.dir);
  }

  async git(args: string[], options?: GitOptions): Promise<string> {
    return outputOf(args, await this.tryGit(args, options));
  }

  async tryGit(args: string[], options?: GitOptions): Promise<GitResult> {
    const { opened } = this;
    const result = await tryGit([`--git-dir=${this.dir}`, ...args], options);
    if (result.code !== 0) await this.discardIfDamaged(result.stderr, opened);
    return result;
  }

  /** Caches the result of `work` under `key`. That is safe for facts about git objects, which never change. */
  remember<T>(key: string, work: () => Promise<T>): Promise<T> {
    let result = this.results.get(key) as Promise<T> | undefined;
    if (!result) {
      result = work();
      this.results.set(key, result);
      result.catch(() => this.results.delete(key));
    }
    return result;
  }

  private async tryRead(name: string): Promise<GitObject | undefined> {
    if (!this.reader?.isOpen) this.reader = new ObjectReader(this.dir);
    return this.reader.isOpen ? this.reader.read(name) : undefined;
  }

  /** Returns an object's content. If the shared reader fails, a process of its own tries again and says why. */
  async read(type: 'commit' | 'tree' | 'blob', id: string): Promise<Buffer> {
    const object = await this.tryRead(id);
    if (object) return object.content;
    const args = ['cat-file', type, id];
    const result = await this.tryGit(args, { encoding: 'latin1' });
    if (result.code !== 0) throw gitFailure(args, result);
    return Buffer.from(result.stdout, 'latin1');
  }

  treeOf(commit: string): Promise<string> {
    const name = `${commit}^{tree}`;
    return this.remember(
      `tree ${commit}`,
      async () => (await this.tryRead(name))?.id ?? this.git(['rev-parse', '--verify', name]),
    );
  }

  /**
   * Writes a commit as a loose object and returns its ID. This saves starting a git process for every commit.
   */
  async storeCommit(text: string): Promise<string> {
    const object = Buffer.from(`commit ${Buffer.byteLength(text)}\0${text}`);
    const id = createHash('sha1').update(object).digest('hex');
    const folder = join(this.dir, 'objects', id.slice(0, 2));
    // `git gc` deletes files with this prefix, so a crash leaves nothing behind for good.
    const temporary = join(folder, `tmp_obj_${randomUUID()}`);
    await mkdir(folder, { recursive: true });
    await writeFile(temporary, deflateSync(object), { mode: 0o444 });
    await rename(temporary, join(folder, id.slice(2)));
    return id;
  }

  /** Records the tree of a commit that was just written, which saves asking git for it. */
  made(commit: string, tree: string): void {
    this.present.set(commit, true);
    this.results.set(`tree ${commit}`, Promise.resolve(tree));
  }

  /** Returns the full ID of the commit that a full or shortened ID names, if the clone has it. */
  async commitNamed(id: string): Promise<string | undefined> {
    const { code, stdout } = await this.tryGit(['rev-parse', '--verify', '--quiet', `${id}^{commit}`]);
    return code === 0 ? stdout.trim() : undefined;
  }

  async isAncestor(ancestor: string, commit: string): Promise<boolean> {
    return ancestor === commit || (await this.mergeBase(ancestor, [commit])) === ancestor;
  }

  /** Returns the merge base of `commit` and an imagined merge of all the `others`. */
  mergeBase(commit: string, others: string[]): Promise<string | undefined> {
    const args = ['merge-base', commit, ...others];
    return this.remember(args.join(' '), async () => {
      const result = await this.tryGit(args);
      if (result.code !== 0 && result.code !== 1) throw gitFailure(args, result);
      return result.stdout.trim() || undefined;
    });
  }

  /** Returns the paths that differ between two commits or trees. A rename counts as both of its paths. */
  async changedPaths(from: string, to: string): Promise<string[]> {
    const listed = await this.git(['diff-tree', '-r', '-z', '--name-only', '--no-renames', from, to]);
    return listed.split('\0').slice(0, -1);
  }

  /** Packs loose objects once there are many, and prunes unreferenced ones that are over two days old. */
  async tidy(): Promise<void> {
    if (!existsSync(this.dir)) return;
    // The reader keeps old packs open, and their space is not freed until it ends.
    this.reader?.close();
    await this.git([
      '-c',
      'gc.autoDetach=false',
      '-c',
      'gc.pruneExpire=2.days.ago',
      'gc',
      '--auto',
      '--quiet',
    ]);
  }
}
