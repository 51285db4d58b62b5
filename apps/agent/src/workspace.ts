import { randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { cp, mkdir } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import type { Place } from '@landq/acp';
import { UserError } from '@landq/contracts';
import { git, type GitOptions, tryGit } from '@landq/git';
import { fetchTip, readRemote } from '@landq/queue';
import { type AgentRow, hashOf, updateAgent } from '@landq/storage';
import { type Context, hiddenFromBuilds, type Repository } from '@landq/worker';
import {
  makePrivateFolder,
  removeFolder,
  type SandboxMode,
  sandboxPrefix,
  sharedFolderIn,
} from '@landq/workspaces';
import { branchPrefix } from './branches';

const FETCH = [
  'fetch',
  '--quiet',
  '--no-tags',
  '--no-write-fetch-head',
  '--no-auto-gc',
  '--no-recurse-submodules',
];

/** Programs read files such as CLAUDE.md from every folder above their clone, so it lies under no folder of the user's. */
export const clonesOf = ({ settings }: Context, queue: string): string =>
  join(sharedFolderIn(settings.agentDir), 'agents', hashOf(resolve(settings.dataDir)).slice(0, 12), queue);

/** Release 0.1.0 kept clones here. One is moved when its agent next has a turn. */
export const formerClonesOf = ({ settings }: Context, queue: string): string =>
  resolve(settings.dataDir, 'agents', queue);

const quotedForShell = (word: string): string => `'${word.replaceAll("'", `'\\''`)}'`;

/** An agent's own clone. It has no remote, and landq copies commits between it and landq's own clone. */
export class Workspace {
  /** The target as the agent knows it, such as `origin/main`. */
  target = 'the target';
  /** Whether the clone was just created, in which case the work that the agent had not submitted is gone. */
  isNew = false;
  private tip?: string;
  private author?: string;

  private constructor(
    private readonly context: Context,
    private readonly queue: string,
    private readonly sandbox: SandboxMode,
    readonly dir: string,
  ) {}

  /** Returns the clone that the agent last worked in if that is on this host, or else a new one. */
  static async open(context: Context, agent: AgentRow, sandbox: SandboxMode): Promise<Workspace> {
    const { queue, n } = agent;
    await makePrivateFolder(sharedFolderIn(context.settings.agentDir));
    const withCloneId = (id: string | null): Workspace =>
      new Workspace(context, queue, sandbox, join(clonesOf(context, queue), `${n}-${id}`));
    const previous = withCloneId(agent.cloneId);
    const former = join(formerClonesOf(context, queue), `${n}-${agent.cloneId}`);
    if (previous.exists) return previous;

    const cloneId = randomBytes(4).toString('hex');
    const workspace = withCloneId(cloneId);
    await (existsSync(join(former, '.git'))
      ? cp(former, workspace.dir, { recursive: true, verbatimSymlinks: true, preserveTimestamps: true })
      : workspace.create(agent));
    // The ID is stored last, so that a clone that was only half made is never used.
    await updateAgent(context.db, agent, { cloneId });
    await removeFolder(former);
    return workspace;
  }

  /** Removes a deleted agent's clone. */
  static async remove(context: Context, { queue, n, cloneId }: AgentRow): Promise<void> {
    for (const folder of [clonesOf(context, queue), formerClonesOf(context, queue)])
      await removeFolder(join(folder, `${n}-${cloneId}`));
  }

  /** It is looked up each time, since a reload replaces it. */
  private get repository(): Repository {
    return this.context.repository(this.queue);
  }

  private prefix(readable: string[] = []): Promise<string[]> {
    const { settings, config } = this.context;
    return sandboxPrefix(
      this.sandbox,
      [...hiddenFromBuilds(settings, config), sharedFolderIn(settings.workDir)],
      [this.dir],
      readable,
    );
  }

  async placeForProcess(): Promise<Place> {
    // Under `strict` only the clone can be written to, and git does not look inside its own folder for changes.
    const home = join(this.dir, '.git', 'landq-home');
    if (this.sandbox === 'strict') await mkdir(home, { recursive: true });
    const env = { ...this.repository.env, ...(this.sandbox === 'strict' && { HOME: home, TMPDIR: home }) };
    return {
      cwd: this.dir,
      env,
      prefix: await this.prefix(),
      configFolder: dirname(this.context.settings.configFile),
    };
  }

  /** The agent can plant hooks and settings in its clone, so git gets no more of landq's environment than the agent does. */
  private get options(): GitOptions {
    const unset = Object.fromEntries(Object.keys(process.env).map((name) => [name, undefined]));
    return {
      env: { ...unset, ...this.repository.env, LC_ALL: 'C' },
      timeoutMs: this.repository.config.remoteTimeout * 10,
    };
  }

  get exists(): boolean {
    return existsSync(join(this.dir, '.git'));
  }

  /** For the same reason, git runs in the agent's sandbox. It may also read landq's clone, to fetch from it. */
  private async git(...args: string[]): Promise<string> {
    return git(args, {
      ...this.options,
      cwd: this.dir,
      prefix: await this.prefix([this.repository.clone.dir]),
    });
  }

  /**
   * Creates the clone at the last commit that the agent submitted and that has not landed, or else at the
   * target.
   */
  private async create(agent: AgentRow): Promise<void> {
    const { repository } = this;
    const { target, tip, refs } = await readRemote(repository);
    const own = [...refs].flatMap(([ref, sha]) => (ref.startsWith(branchPrefix(agent)) ? { ref, sha } : []));
    const gone = await repository.remote.fetch(own);
    const shas = own.map(({ sha }) => sha).filter((sha) => !gone.has(sha));
    await fetchTip(repository, { target, tip });

    await mkdir(this.dir, { recursive: true });
    await this.git('init', '--quiet');
    await this.git('config', 'user.email', repository.config.committer.email);
    await this.importTip(target, tip, shas);
    const start =
      shas.length > 0 ? await this.git('rev-list', '--date-order', '--max-count=1', ...shas) : tip;
    await this.git('checkout', '--quiet', '-B', 'work', start);
    this.isNew = true;
  }

  private async importTip(target: string, tip: string, others: string[] = []): Promise<void> {
    this.target = target.replace('refs/heads/', 'origin/');
    if (tip === this.tip) return;
    await this.git(...FETCH, this.repository.clone.dir, `+${tip}:refs/remotes/${this.target}`, ...others);
    this.tip = tip;
  }

  /**
   * Brings the target and the agent's name up to date. If the remote cannot be reached, the agent works with the commits that it
   * has.
   */
  async refresh({ name }: AgentRow): Promise<void> {
    try {
      if (this.author !== name) await this.git('config', 'user.name', name);
      this.author = name;
      const seen = await readRemote(this.repository);
      await fetchTip(this.repository, seen);
      await this.importTip(seen.target, seen.tip);
    } catch {
      // The next turn tries again.
    }
  }

  /** Copies a commit into landq's clone, and returns its SHA. */
  async exportCommit(ref: string): Promise<string> {
    const args = ['rev-parse', '--verify', '--quiet', '--end-of-options', `${ref}^{commit}`];
    const prefix = await this.prefix();
    const sha = (await tryGit(args, { ...this.options, cwd: this.dir, prefix })).stdout.trim();
    if (!/^[0-9a-f]{40}$/.test(sha)) {
      throw new UserError('unknown-change', `Your clone has no branch or commit ${JSON.stringify(ref)}.`);
    }
    const uploadPack = [...prefix, 'git', 'upload-pack'].map(quotedForShell).join(' ');
    await this.repository.clone.git([...FETCH, `--upload-pack=${uploadPack}`, this.dir, sha], this.options);
    return sha;
  }
}
