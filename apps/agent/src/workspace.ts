import { randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { UserError } from '@landq/contracts';
import { git, type GitOptions, tryGit } from '@landq/git';
import { fetchTip, readRemote } from '@landq/queue';
import { type AgentKey, type AgentRow, updateAgent } from '@landq/storage';
import type { Context, Repository } from '@landq/worker';

const FETCH = [
  'fetch',
  '--quiet',
  '--no-tags',
  '--no-write-fetch-head',
  '--no-auto-gc',
  '--no-recurse-submodules',
];

/** Returns the prefix of the branches that an agent's commits are pushed to. */
export const branchPrefix = ({ queue, n }: AgentKey): string => `refs/heads/landq-agent/${queue}/${n}/`;

export const clonesOf = ({ settings }: Context, queue: string): string =>
  resolve(settings.dataDir, 'agents', queue);

/** An agent's own clone. It has no remote, and landq copies commits between it and landq's own clone. */
export class Workspace {
  /** The target as the agent knows it, such as `origin/main`. */
  target = 'the target';
  /** Whether the clone was just created, in which case the work that the agent had not submitted is gone. */
  isNew = false;
  private tip?: string;
  private readonly options: GitOptions;

  private constructor(
    private readonly repository: Repository,
    readonly dir: string,
  ) {
    // The agent can plant hooks here, so git gets no more of landq's environment than the agent does.
    const unset = Object.fromEntries(Object.keys(process.env).map((name) => [name, undefined]));
    this.options = {
      env: { ...unset, ...repository.env, LC_ALL: 'C' },
      timeoutMs: repository.config.remoteTimeout * 10,
    };
  }

  /** Returns the clone that the agent last worked in if that is on this host, or else a new one. */
  static async open(context: Context, agent: AgentRow): Promise<Workspace> {
    const withCloneId = (cloneId: string): Workspace =>
      new Workspace(
        context.repository(agent.queue),
        join(clonesOf(context, agent.queue), `${agent.n}-${cloneId}`),
      );
    const previous = agent.cloneId === null ? undefined : withCloneId(agent.cloneId);
    if (previous?.exists) return previous;

    const cloneId = randomBytes(4).toString('hex');
    const workspace = withCloneId(cloneId);
    await workspace.create(agent);
    // The ID is stored last, so that a clone that was only half made is never used.
    await updateAgent(context.db, agent, { cloneId });
    return workspace;
  }

  get exists(): boolean {
    return existsSync(join(this.dir, '.git'));
  }

  private git(...args: string[]): Promise<string> {
    return git(args, { ...this.options, cwd: this.dir });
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
    await this.git('config', 'user.name', agent.name);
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
   * Brings the target up to date. If the remote cannot be reached, the agent works with the commits that it
   * has.
   */
  async refresh(): Promise<void> {
    try {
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
    const sha = (await tryGit(args, { ...this.options, cwd: this.dir })).stdout.trim();
    if (!/^[0-9a-f]{40}$/.test(sha)) {
      throw new UserError('unknown-change', `Your clone has no branch or commit ${JSON.stringify(ref)}.`);
    }
    await this.repository.clone.git([...FETCH, this.dir, sha], this.options);
    return sha;
  }
}
