import { rm, symlink } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { type TestRepo, waitFor } from '@landq/testing';
import {
  type CheckState,
  HOOK_SECRET,
  type Opening,
  type Protection,
  type PullSeen,
  type Stage,
} from '../stage';
import { type GiteaServer, PASSWORD } from './server';

const STATES = { pending: 'pending', passed: 'success', failed: 'failure', skipped: 'skipped' };

/** Tests read in a loop, and at full speed that would take a whole core from Gitea. */
const READ_GAP_MS = 150;

let made = 0;

export class GiteaStage implements Stage {
  readonly type = 'gitea';
  private readonly labelIds = new Map<string, number>();

  private constructor(
    private readonly server: GiteaServer,
    private readonly repo: TestRepo,
    readonly name: string,
    readonly url = server.url,
    readonly token = server.botToken,
  ) {}

  /** Moves the test's repository into Gitea, so that its pushes go through Gitea and its reads to Gitea's disk. */
  static async create(server: GiteaServer, repo: TestRepo): Promise<GiteaStage> {
    const name = `shop${++made}`;
    const stage = new GiteaStage(server, repo, `acme/${name}`);
    await server.call('POST', '/orgs/acme/repos', { name, default_branch: 'main' });
    await stage.call('PATCH', '', { has_pull_requests: true, allow_manual_merge: true });
    for (const [user, permission] of Object.entries({ bot: 'admin', alice: 'write', bob: 'write' })) {
      await stage.call('PUT', `/collaborators/${user}`, { permission });
    }
    await repo.git('remote', 'set-url', 'origin', stage.gitUrl(stage.name));
    await repo.push('main');
    await rm(repo.remote, { recursive: true });
    await symlink(join(server.folder, 'repositories', `${stage.name}.git`), repo.remote);
    await waitFor(
      'Gitea to see the first push',
      async () => !(await stage.call<{ empty: boolean }>('GET', '')).empty,
    );
    return stage;
  }

  private gitUrl(name: string): string {
    return `${this.url.replace('//', `//boss:${this.server.adminToken}@`)}/${name}.git`;
  }

  async call<Reply = object>(method: string, path: string, body?: object, as?: string): Promise<Reply> {
    if (method === 'GET') await delay(READ_GAP_MS);
    return this.server.call<Reply>(method, `/repos/${this.name}${path}`, body, as);
  }

  end = (): Promise<void> => Promise.resolve();
  pushed = (): Promise<void> => Promise.resolve();

  async open(
    branch: string,
    { base = 'main', title = branch, fork = false, body }: Opening,
  ): Promise<number> {
    if (fork) {
      const { full_name } = await this.call<{ full_name: string }>('POST', '/forks', {}, 'mallory');
      await this.repo.git(
        'push',
        '--quiet',
        this.gitUrl(full_name),
        `${await this.repo.tip(branch)}:refs/heads/forked`,
      );
    }
    const pull = { base, title, body, head: fork ? 'mallory:forked' : branch };
    return (await this.call<{ number: number }>('POST', '/pulls', pull, fork ? 'mallory' : 'alice')).number;
  }

  async pull(number: number): Promise<PullSeen> {
    type Raw = {
      state: 'open' | 'closed';
      merged: boolean;
      title: string;
      body: string;
      head: { sha: string };
      base: { ref: string };
      labels: { name: string }[];
    };
    const { state, merged, title, body, head, base, labels } = await this.call<Raw>(
      'GET',
      `/pulls/${number}`,
    );
    return {
      state: merged ? 'merged' : state,
      sha: head.sha,
      base: base.ref,
      title,
      body,
      labels: labels.map(({ name }) => name),
    };
  }

  async rename(number: number, title: string): Promise<void> {
    await this.call('PATCH', `/pulls/${number}`, { title }, 'alice');
  }

  async pushToFork(_: number, sha: string, by = 'mallory'): Promise<void> {
    const url = `${this.url.replace('//', `//${by}:${PASSWORD}@`)}/${this.name.replace('acme', 'mallory')}.git`;
    await this.repo.git('push', '--quiet', url, `+${sha}:refs/heads/forked`);
  }

  async describe(number: number, body: string): Promise<void> {
    await this.call('PATCH', `/pulls/${number}`, { body }, 'alice');
  }

  openIssue = async (): Promise<number> =>
    (await this.call<{ number: number }>('POST', '/issues', { title: 'A bug' }, 'alice')).number;

  issueState = async (issue: number): Promise<string> =>
    (await this.call<{ state: string }>('GET', `/issues/${issue}`)).state;

  async forbidManualMerges(): Promise<void> {
    await this.call('PATCH', '', { has_pull_requests: true, allow_manual_merge: false });
  }

  async close(number: number): Promise<void> {
    await this.call('PATCH', `/pulls/${number}`, { state: 'closed' }, 'alice');
  }

  async say(pull: number, body: string, by = 'alice'): Promise<number> {
    return (await this.call<{ id: number }>('POST', `/issues/${pull}/comments`, { body }, by)).id;
  }

  async edit(comment: number, body: string): Promise<void> {
    await this.call('PATCH', `/issues/comments/${comment}`, { body });
  }

  async replies(pull: number): Promise<string[]> {
    const comments = await this.call<{ body: string; user: { login: string } }[]>(
      'GET',
      `/issues/${pull}/comments`,
    );
    return comments.filter(({ user }) => user.login === 'bot').map(({ body }) => body);
  }

  async label(pull: number, on = true, name = 'land'): Promise<void> {
    const id =
      this.labelIds.get(name) ??
      (await this.call<{ id: number }>('POST', '/labels', { name, color: '#00aa00' })).id;
    this.labelIds.set(name, id);
    await this.call('PUT', `/issues/${pull}/labels`, { labels: on ? [id] : [] }, 'alice');
  }

  async review(pull: number, by: string, approves = true, body = 'Seen.'): Promise<void> {
    await this.call(
      'POST',
      `/pulls/${pull}/reviews`,
      { event: approves ? 'APPROVED' : 'REQUEST_CHANGES', body },
      by,
    );
  }

  async check(sha: string, context: string, state: CheckState, description = ''): Promise<void> {
    await this.call('POST', `/statuses/${sha}`, {
      context,
      description,
      state: STATES[state],
      target_url: `${this.url}/runs/1`,
    });
  }

  async ownStatuses(sha: string): Promise<string[]> {
    const statuses = await this.call<{ context: string; status: string }[]>(
      'GET',
      `/statuses/${sha}?sort=leastindex`,
    );
    return statuses
      .filter(({ context }) => context === 'landq')
      .map(({ status }) => status)
      .reverse();
  }

  async protect({
    approvals = 0,
    checks = [],
    signed = false,
    mayPush = true,
    strict = false,
  }: Protection): Promise<void> {
    await this.call('POST', '/branch_protections', {
      rule_name: 'main',
      required_approvals: approvals,
      enable_status_check: checks.length > 0,
      status_check_contexts: checks,
      require_signed_commits: signed,
      block_on_outdated_branch: strict,
      enable_push: true,
      enable_push_whitelist: true,
      push_whitelist_usernames: mayPush ? ['bot'] : [],
    });
  }

  async limitMergesTo(users: string[]): Promise<void> {
    await this.protect({});
    await this.call('PATCH', '/branch_protections/main', {
      enable_merge_whitelist: true,
      merge_whitelist_usernames: ['bot', ...users],
    });
  }

  async sendWebhooksTo(url: string): Promise<void> {
    const events = ['push', 'pull_request', 'pull_request_comment', 'pull_request_review', 'status'];
    await this.call('POST', '/hooks', {
      type: 'gitea',
      active: true,
      events,
      config: { url, content_type: 'json', secret: HOOK_SECRET },
    });
  }
}
