import { appendFile, mkdir, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { git } from '@landq/git';

/** Null deletes the file. */
export type Files = Record<string, string | null>;

export interface CommitOptions {
  /** Default: the branch itself if it exists, or else the target as it stands on the remote. */
  from?: string;
  /** Default: the branch's name. */
  message?: string;
  author?: string;
}

const SETTINGS = [
  'user.name=Tester',
  'user.email=tester@example.com',
  'commit.gpgSign=false',
  'core.hooksPath=/dev/null',
];

// Without these, each commit, fetch and push starts another git process to look for garbage.
const NO_MAINTENANCE = '[maintenance]\n\tauto = false\n[receive]\n\tautogc = false\n';

/** A bare remote, and a clone in which a test does what a developer would. */
export class TestRepo {
  readonly remote: string;
  readonly work: string;

  private constructor(
    folder: string,
    readonly target: string,
  ) {
    this.remote = join(folder, 'remote.git');
    this.work = join(folder, 'work');
  }

  static async create(folder: string, files: Files = {}, target = 'main'): Promise<TestRepo> {
    const repo = new TestRepo(folder, target);
    await git(['init', '--quiet', '--bare', `--initial-branch=${target}`, repo.remote]);
    await git(['init', '--quiet', `--initial-branch=${target}`, repo.work]);
    for (const gitDir of [repo.remote, join(repo.work, '.git')])
      await appendFile(join(gitDir, 'config'), NO_MAINTENANCE);
    await repo.git('remote', 'add', 'origin', repo.remote);
    await repo.commitHere({ README: 'start\n', ...files }, { message: 'start' });
    await repo.push(target);
    return repo;
  }

  /** Runs git in the clone. */
  git(...args: string[]): Promise<string> {
    return git([...SETTINGS.flatMap((setting) => ['-c', setting]), ...args], { cwd: this.work });
  }

  onRemote(...args: string[]): Promise<string> {
    return git([`--git-dir=${this.remote}`, '-c', 'core.quotePath=false', ...args]);
  }

  /** Force-pushes the clone's HEAD. The remote's hooks can tell these pushes from landq's by TEST_PUSH. */
  async push(branch: string, force = true): Promise<string> {
    const args = ['push', '--quiet', 'origin', `${force ? '+' : ''}HEAD:refs/heads/${branch}`];
    await git(args, { cwd: this.work, env: { TEST_PUSH: '1' } });
    return this.git('rev-parse', 'HEAD');
  }

  async commitHere(files: Files, { message = 'change', author }: CommitOptions = {}): Promise<void> {
    for (const [name, text] of Object.entries(files)) {
      const path = join(this.work, name);
      await mkdir(dirname(path), { recursive: true });
      await (text === null ? rm(path) : writeFile(path, text));
    }
    await this.git('add', '--all');
    await this.git(
      'commit',
      '--quiet',
      '--allow-empty',
      '--message',
      message,
      ...(author ? [`--author=${author}`] : []),
    );
  }

  /** Detaches the clone at a branch or commit of the remote. */
  async checkOut(from: string): Promise<void> {
    await this.git('fetch', '--quiet', 'origin', /^[0-9a-f]{40}$/.test(from) ? from : `refs/heads/${from}`);
    await this.git('checkout', '--quiet', '--force', '--detach', 'FETCH_HEAD');
  }

  /** Detaches the clone at the first of these that the remote has. It fetches only if the clone lacks the commit. */
  private async startFrom(choices: string[]): Promise<void> {
    const refs = choices.map((name) => `refs/heads/${name}`);
    const listed = await this.onRemote('for-each-ref', '--format=%(refname) %(objectname)', ...refs);
    const tips = new Map(listed.split('\n').map((line) => line.split(' ') as [string, string]));
    const from = choices.find((name) => tips.has(`refs/heads/${name}`)) ?? choices.at(-1) ?? this.target;
    const sha = tips.get(`refs/heads/${from}`);
    if (!sha) return this.checkOut(from);
    await this.git('checkout', '--quiet', '--force', '--detach', sha).catch(() => this.checkOut(from));
  }

  /** Commits to a branch of the remote, and returns the new SHA. */
  async commit(branch: string, files: Files, options: CommitOptions = {}): Promise<string> {
    await this.startFrom(options.from ? [options.from] : [branch, this.target]);
    await this.commitHere(files, { message: branch, ...options });
    return this.push(branch, branch !== this.target || options.from !== undefined);
  }

  /** Makes many one-commit branches on the remote at once. Each commit's subject is its branch's name. */
  async branchAll(branches: Record<string, Record<string, string>>): Promise<void> {
    const from = await this.tip();
    const data = (text: string): string => `data ${Buffer.byteLength(text)}\n${text}\n`;
    const commits = Object.entries(branches).flatMap(([name, files]) => [
      `commit refs/heads/${name}\ncommitter Tester <tester@example.com> 1700000000 +0000\n${data(name)}from ${from}\n`,
      ...Object.entries(files).map(([path, text]) => `M 100644 inline ${path}\n${data(text)}`),
    ]);
    await git([`--git-dir=${this.remote}`, 'fast-import', '--quiet'], { input: commits.join('') });
    await this.onRemote('pack-refs', '--all');
  }

  async has(branch: string): Promise<boolean> {
    return this.tip(branch).then(
      () => true,
      () => false,
    );
  }

  tip(branch = this.target): Promise<string> {
    return this.onRemote('rev-parse', '--verify', `refs/heads/${branch}`);
  }

  /** The subjects along a branch's first parents, oldest first, without the first commit. */
  async log(branch = this.target): Promise<string[]> {
    const subjects = await this.onRemote(
      'log',
      '--first-parent',
      '--reverse',
      '--format=%s',
      `refs/heads/${branch}`,
    );
    return subjects.split('\n').slice(1);
  }

  async files(commit = `refs/heads/${this.target}`): Promise<string[]> {
    return (await this.onRemote('ls-tree', '-r', '--name-only', commit)).split('\n');
  }

  read(path: string, commit = `refs/heads/${this.target}`): Promise<string> {
    return this.onRemote('show', `${commit}:${path}`);
  }

  async setHook(name: string, script: string): Promise<void> {
    await mkdir(join(this.remote, 'hooks'), { recursive: true });
    await writeFile(join(this.remote, 'hooks', name), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  }
}
