import { randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { type AgentCommand, commandOf, workspaceFor } from '@landq/agent-protocols';
import type { ProviderConfig } from '@landq/config';
import { UserError } from '@landq/contracts';
import { git, type GitOptions, tryGit } from '@landq/git';
import { fetchTip, readRemote } from '@landq/queue';
import { makePrivateFolder, removeFolder, sharedFolderIn, type Workspace } from '@landq/sandbox';
import { type AgentRow, updateAgent } from '@landq/storage';
import { agentClonesDir, type Context, type QueueContext } from '@landq/worker';
import { branchPrefix } from './branches';

const FETCH = [
  'fetch',
  '--quiet',
  '--no-tags',
  '--no-write-fetch-head',
  '--no-auto-gc',
  '--no-recurse-submodules',
];

export const clonesOf = ({ settings }: Context, queue: string): string =>
  join(agentClonesDir(settings), queue);

const quotedForShell = (word: string): string => `'${word.replaceAll("'", `'\\''`)}'`;

/** An agent's own clone. It has no remote, and landq copies commits between it and landq's own clone. */
export class AgentClone {
  /** The target as the agent knows it, such as `origin/main`. */
  target = 'the target';
  /** Whether the clone was just created, in which case the work that the agent had not submitted is gone. */
  isNew = false;
  private tip?: string;
  private author?: string;
  /** Holds the home and the temporary folder of the agent's latest process. */
  private processWorkspace?: Workspace;

  private constructor(
    private readonly context: Context,
    private readonly queue: string,
    private readonly provider: ProviderConfig,
    readonly dir: string,
  ) {}

  /** Returns the clone that the agent last worked in if that is on this host, or else a new one. */
  static async open(context: Context, agent: AgentRow, provider: ProviderConfig): Promise<AgentClone> {
    const { queue, n } = agent;
    await makePrivateFolder(sharedFolderIn(context.settings.agentDir));
    const withCloneId = (id: string | null): AgentClone =>
      new AgentClone(context, queue, provider, join(clonesOf(context, queue), `${n}-${id}`));
    const previous = withCloneId(agent.cloneId);
    if (previous.exists) return previous;

    const cloneId = randomBytes(4).toString('hex');
    const clone = withCloneId(cloneId);
    try {
      await clone.create(agent);
    } catch (error) {
      await removeFolder(clone.dir);
      throw error;
    }
    // The ID is stored last, so that a clone that was only half made is never used.
    await updateAgent(context.db, agent, { cloneId });
    return clone;
  }

  /** It is looked up each time, since a reload replaces it. */
  private get queueContext(): QueueContext {
    return this.context.contextOf(this.queue);
  }

  /** Each process gets a new home. The last one must have ended. */
  async commandForProcess(): Promise<AgentCommand> {
    const { workspaces } = this.queueContext;
    await this.removeHome();
    this.processWorkspace = await workspaceFor(workspaces, this.provider, this.dir);
    return commandOf(this.provider, this.processWorkspace, workspaces.configFolder);
  }

  async removeHome(): Promise<void> {
    await this.processWorkspace?.remove();
  }

  /** The agent can plant hooks and settings in its clone, so git runs there in a sandbox like the agent's. */
  private async confined<T>(
    readable: string[],
    work: (options: GitOptions, prefix: string[]) => Promise<T>,
  ): Promise<T> {
    const { workspaces, config } = this.queueContext;
    const sandbox = await workspaceFor(workspaces, this.provider, this.dir);
    try {
      const unset = Object.fromEntries(Object.keys(process.env).map((name) => [name, undefined]));
      const env = { ...unset, ...sandbox.env, LC_ALL: 'C' };
      return await work({ env, timeoutMs: config.remoteTimeout * 10 }, await sandbox.prefix(readable));
    } finally {
      await sandbox.remove();
    }
  }

  get exists(): boolean {
    return existsSync(join(this.dir, '.git'));
  }

  /** It may also read landq's clone, to fetch from it. */
  private git(...args: string[]): Promise<string> {
    return this.confined([this.queueContext.clone.dir], (options, prefix) =>
      git(args, { ...options, cwd: this.dir, prefix }),
    );
  }

  /**
   * Creates the clone at the last commit that the agent submitted and that has not landed, or else at the
   * target.
   */
  private async create(agent: AgentRow): Promise<void> {
    const { queueContext } = this;
    const { target, tip, refs } = await readRemote(queueContext);
    const own = [...refs].flatMap(([ref, sha]) => (ref.startsWith(branchPrefix(agent)) ? { ref, sha } : []));
    const gone = await queueContext.remote.fetch(own);
    const shas = own.map(({ sha }) => sha).filter((sha) => !gone.has(sha));
    await fetchTip(queueContext, { target, tip });

    await mkdir(this.dir, { recursive: true });
    await this.git('init', '--quiet');
    await this.git('config', 'user.email', queueContext.config.committer.email);
    await this.importTip(target, tip, shas);
    const start =
      shas.length > 0 ? await this.git('rev-list', '--date-order', '--max-count=1', ...shas) : tip;
    await this.git('checkout', '--quiet', '-B', 'work', start);
    this.isNew = true;
  }

  private async importTip(target: string, tip: string, others: string[] = []): Promise<void> {
    this.target = target.replace('refs/heads/', 'origin/');
    if (tip === this.tip) return;
    await this.git(...FETCH, this.queueContext.clone.dir, `+${tip}:refs/remotes/${this.target}`, ...others);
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
      const seen = await readRemote(this.queueContext);
      await fetchTip(this.queueContext, seen);
      await this.importTip(seen.target, seen.tip);
    } catch {
      // The next turn tries again.
    }
  }

  /** Copies a commit into landq's clone, and returns its SHA. */
  exportCommit(ref: string): Promise<string> {
    const args = ['rev-parse', '--verify', '--quiet', '--end-of-options', `${ref}^{commit}`];
    return this.confined([], async (options, prefix) => {
      const sha = (await tryGit(args, { ...options, cwd: this.dir, prefix })).stdout.trim();
      if (!/^[0-9a-f]{40}$/.test(sha)) {
        throw new UserError('unknown-change', `Your clone has no branch or commit ${JSON.stringify(ref)}.`);
      }
      const uploadPack = [...prefix, 'git', 'upload-pack'].map(quotedForShell).join(' ');
      await this.queueContext.clone.git([...FETCH, `--upload-pack=${uploadPack}`, this.dir, sha], options);
      return sha;
    });
  }
}
