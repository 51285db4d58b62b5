import { createHash, randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, rename, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { deflateSync } from 'node:zlib';
import { LRUCache } from 'lru-cache';
import { git, gitFailure, type GitOptions, type GitResult, tryGit } from './run';

export type Merged = { tree: string } | { conflicts: string[] };

// Well under the age at which `tidy` prunes, so nothing remembered here can have left the disk.
const MEMORY = { max: 20_000, ttl: 3_600_000 };

/** A bare repository that only caches: it may be deleted at any time. */
export class Clone {
  /** Objects known to be here with all that they reach. */
  readonly present = new LRUCache<string, true>(MEMORY);
  private readonly answers = new LRUCache<string, Promise<unknown>>(MEMORY);
  private creating?: Promise<void>;

  constructor(readonly dir: string) {}

  async open(): Promise<void> {
    if (existsSync(join(this.dir, 'HEAD'))) return;
    this.creating ??= this.create().finally(() => (this.creating = undefined));
    await this.creating;
  }

  /** Made aside and moved into place, so that neither a crash nor another process sees half of it. */
  private async create(): Promise<void> {
    this.present.clear();
    this.answers.clear();
    await mkdir(dirname(this.dir), { recursive: true });
    const aside = await mkdtemp(`${this.dir}-`);
    await git(['init', '--quiet', '--bare', '--template=', aside]);
    if (!existsSync(join(this.dir, 'HEAD'))) await rm(this.dir, { recursive: true, force: true });
    await rename(aside, this.dir).catch(() => rm(aside, { recursive: true }));
  }

  git(args: string[], options?: GitOptions): Promise<string> {
    return git([`--git-dir=${this.dir}`, ...args], options);
  }

  tryGit(args: string[], options?: GitOptions): Promise<GitResult> {
    return tryGit([`--git-dir=${this.dir}`, ...args], options);
  }

  /** Shares the answer to a question about objects, which never change. */
  remember<T>(key: string, work: () => Promise<T>): Promise<T> {
    let answer = this.answers.get(key) as Promise<T> | undefined;
    if (!answer) {
      answer = work();
      this.answers.set(key, answer);
      answer.catch(() => this.answers.delete(key));
    }
    return answer;
  }

  treeOf(commit: string): Promise<string> {
    return this.remember(`tree ${commit}`, () => this.git(['rev-parse', '--verify', `${commit}^{tree}`]));
  }

  /** Writes a loose object itself, which saves starting git for every commit. */
  async storeCommit(text: string): Promise<string> {
    const object = Buffer.from(`commit ${Buffer.byteLength(text)}\0${text}`);
    const id = createHash('sha1').update(object).digest('hex');
    const folder = join(this.dir, 'objects', id.slice(0, 2));
    // The prefix is one that `git gc` clears away after a crash.
    const aside = join(folder, `tmp_obj_${randomUUID()}`);
    await mkdir(folder, { recursive: true });
    await writeFile(aside, deflateSync(object), { mode: 0o444 });
    await rename(aside, join(folder, id.slice(2)));
    return id;
  }

  /** Notes a commit that was made here, which saves asking git about it. */
  made(commit: string, tree: string): void {
    this.present.set(commit, true);
    this.answers.set(`tree ${commit}`, Promise.resolve(tree));
  }

  /** The commit that a whole or shortened ID names here. */
  async commitNamed(id: string): Promise<string | undefined> {
    const { code, stdout } = await this.tryGit(['rev-parse', '--verify', '--quiet', `${id}^{commit}`]);
    return code === 0 ? stdout.trim() : undefined;
  }

  async isAncestor(ancestor: string, commit: string): Promise<boolean> {
    return ancestor === commit || (await this.mergeBase(ancestor, [commit])) === ancestor;
  }

  /** The merge base of `commit` and a merge of all the `others`. */
  mergeBase(commit: string, others: string[]): Promise<string | undefined> {
    const args = ['merge-base', commit, ...others];
    return this.remember(args.join(' '), async () => {
      const result = await this.tryGit(args);
      if (result.code !== 0 && result.code !== 1) throw gitFailure(args, result);
      return result.stdout.trim() || undefined;
    });
  }

  /** A rename counts as both of its paths. */
  async changedPaths(from: string, to: string): Promise<string[]> {
    const listed = await this.git(['diff-tree', '-r', '-z', '--name-only', '--no-renames', from, to]);
    return listed.split('\0').slice(0, -1);
  }

  /** Merges two commits with no work tree. Unrelated histories conflict, with no paths. */
  async merge(ours: string, theirs: string): Promise<Merged> {
    const args = ['merge-tree', '--write-tree', '--name-only', '--no-messages', '-z', ours, theirs];
    const result = await this.tryGit(args);
    const [tree, ...paths] = result.stdout.split('\0').filter(Boolean);
    // Exit 1 also means a bad commit; only a real merge prints a tree.
    if (tree) return result.code === 0 ? { tree } : { conflicts: paths };
    if (result.stderr.includes('unrelated histories')) return { conflicts: [] };
    throw gitFailure(args, result);
  }

  /** Packs what has piled up, and drops the candidates and changes of days past. */
  async tidy(): Promise<void> {
    if (!existsSync(this.dir)) return;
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
