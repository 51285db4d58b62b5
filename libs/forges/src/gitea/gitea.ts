import type { ForgeConfig } from '@landq/config';
import { expecting } from '../fault';
import type {
  Check,
  Comment,
  Finding,
  Forge,
  Intent,
  Labelling,
  Pull,
  Reviews,
  Rules,
  Status,
  Webhook,
} from '../forge';
import { configuredToken } from '../secret';
import {
  commentOf,
  isoSeconds,
  latestReviews,
  pullOf,
  type RawComment,
  type RawPull,
  sameLabel,
  stateOf,
  statusBody,
} from '../api-shapes';
import { GiteaApi, type RawBranch } from './api';
import { diagnose } from './diagnose';

type User = { login: string } | null;
type Label = { id: number; name: string };
type RawReview = {
  id: number;
  user: User;
  state: string;
  official: boolean;
  stale: boolean;
  dismissed: boolean;
};
type RawEvent = {
  id: number;
  type: string;
  body: string;
  label: Label | null;
  user: User;
  created_at: string;
};
type RawStatus = { id: number; context: string; status: string; target_url: string; description: string };
type RawHook = { active: boolean; events: string[]; config: { url?: string; content_type?: string } };

const EVENTS = [
  'push',
  'pull_request',
  'pull_request_label',
  'pull_request_comment',
  'pull_request_review',
  'status',
];

export class Gitea implements Forge {
  readonly noticesMerges = false;
  private readonly api: GiteaApi;

  constructor(
    private readonly config: ForgeConfig,
    private readonly env: NodeJS.ProcessEnv,
    timeoutMs: number,
  ) {
    this.api = new GiteaApi(config, () => this.gitAuthorization(), timeoutMs);
  }

  async gitAuthorization(): Promise<string> {
    return `token ${configuredToken(this.config, this.env)}`;
  }

  async login(): Promise<string> {
    return (await this.api.call<{ login: string }>('GET', '//user')).login;
  }

  async mayWrite(user: string): Promise<boolean> {
    const reply = await this.api
      .call<{ permission: string }>('GET', '/collaborators/{user}/permission', { user })
      .catch(expecting(404));
    return ['owner', 'admin', 'write'].includes(reply?.permission ?? '');
  }

  async pull(number: number): Promise<Pull | undefined> {
    const raw = await this.api.call<RawPull>('GET', `/pulls/${number}`).catch(expecting(404));
    // A 404 may also mean that the token can no longer see the repository. This call throws in that case, so
    // that the pull request is not taken to be gone.
    if (!raw) await this.api.call('GET', '/pulls', { limit: 1 });
    return raw && pullOf(raw);
  }

  async openPulls(base?: string): Promise<Pull[]> {
    const pulls = (await this.api.list<RawPull>('/pulls', { state: 'open', base_branch: base })).map(pullOf);
    // Older servers ignore the filter.
    return pulls.filter((pull) => base === undefined || pull.base === base);
  }

  async isProtected(branch: string): Promise<boolean> {
    return Boolean(
      (await this.api.call<RawBranch>('GET', '/branches/{branch}', { branch }).catch(expecting(404)))
        ?.protected,
    );
  }

  async rules(branch: string): Promise<Rules> {
    const raw = await this.api.call<RawBranch>('GET', '/branches/{branch}', { branch });
    // If the protection names no checks, Gitea requires every status to pass.
    const named = raw.status_check_contexts?.length ? raw.status_check_contexts : ['*'];
    return {
      approvals: raw.required_approvals,
      checks: raw.enable_status_check ? named : [],
      forgeJudges: false,
    };
  }

  async reviews(pull: number): Promise<Reviews> {
    const all = await this.api.list<RawReview>(`/pulls/${pull}/reviews`);
    return latestReviews(
      all
        .filter(({ state }) => state === 'APPROVED' || state === 'REQUEST_CHANGES')
        .sort((a, b) => a.id - b.id)
        .map(({ user, state, official, stale, dismissed }) => {
          const approves = state === 'APPROVED';
          const counts = official && !dismissed && !(approves && stale);
          return [user?.login ?? '', counts ? approves : null];
        }),
    );
  }

  reviewsSuffice(): Promise<boolean> {
    return Promise.resolve(true);
  }

  async retarget(pull: number, base: string): Promise<void> {
    await this.api.call('PATCH', `/pulls/${pull}`, { base });
  }

  async markMerged(pull: number, commit: string): Promise<boolean> {
    const merge = { Do: 'manually-merged', MergeCommitID: commit, delete_branch_after_merge: false };
    // 405 means either that it is merged already, or that the repository does not allow this.
    await this.api.call('POST', `/pulls/${pull}/merge`, merge).catch(expecting(403, 404, 405, 409));
    return (await this.pull(pull))?.state === 'merged';
  }

  async close(pull: number): Promise<void> {
    await this.api.call('PATCH', `/pulls/${pull}`, { state: 'closed' });
  }

  async commentsSince(time: number): Promise<Comment[]> {
    return (await this.api.list<RawComment>('/issues/comments', { since: isoSeconds(time) })).map(commentOf);
  }

  async commentsOn(pull: number): Promise<Comment[]> {
    return (await this.api.call<RawComment[]>('GET', `/issues/${pull}/comments`)).map(commentOf);
  }

  async addComment(pull: number, body: string): Promise<number> {
    return (await this.api.call<{ id: number }>('POST', `/issues/${pull}/comments`, { body })).id;
  }

  async editComment(id: number, body: string): Promise<void> {
    await this.api.call('PATCH', `/issues/comments/${id}`, { body });
  }

  async labellingsSince(label: string, time: number): Promise<Labelling[]> {
    const since = isoSeconds(time);
    // Gitea's own filter by name does not know an organisation's labels.
    const pulls = await this.api.list<{ number: number; labels: Label[] }>('/issues', {
      type: 'pulls',
      state: 'open',
      since,
    });
    const found: Labelling[] = [];
    for (const { number } of pulls.filter(({ labels }) =>
      labels.some(({ name }) => sameLabel(name, label)),
    )) {
      const events = await this.api.list<RawEvent>(`/issues/${number}/timeline`, { since });
      // The event's body is "1" if the label was added, and empty if it was removed.
      const last = events.findLast(
        (event) => event.type === 'label' && event.body === '1' && sameLabel(event.label?.name ?? '', label),
      );
      if (last)
        found.push({
          id: last.id,
          pull: number,
          author: last.user?.login ?? '',
          createdAt: Date.parse(last.created_at),
        });
    }
    return found;
  }

  async removeLabel(pull: number, label: string): Promise<void> {
    for (const { id, name } of await this.api.call<Label[]>('GET', `/issues/${pull}/labels`)) {
      if (sameLabel(name, label)) await this.api.call('DELETE', `/issues/${pull}/labels/${id}`);
    }
  }

  async checks(sha: string): Promise<Check[]> {
    const all = await this.api.list<RawStatus>(`/statuses/${sha}`, { sort: 'highestindex' });
    const latest = new Map(all.sort((a, b) => a.id - b.id).map((status) => [status.context, status]));
    return [...latest.values()].map(({ context, status, target_url, description }) => ({
      name: context,
      // Older versions of Gitea's own Actions report a skipped job as a success with these words.
      state: status === 'success' && description === 'Has been skipped' ? 'skipped' : stateOf(status),
      url: target_url.startsWith('/') ? new URL(target_url, this.config.url).href : target_url || undefined,
      summary: description,
    }));
  }

  async setStatus(sha: string, status: Status): Promise<void> {
    await this.api.call('POST', `/statuses/${sha}`, statusBody(status));
  }

  // Gitea's statuses do not identify a job, and its API cannot cancel a run, so these three do nothing.
  jobLog = (): Promise<string> => Promise.resolve('');
  activeRuns = (): Promise<number[]> => Promise.resolve([]);
  cancelRun = (): Promise<void> => Promise.resolve();

  async diagnose(intent: Intent): Promise<Finding[]> {
    return diagnose(this.api, await this.login(), intent);
  }

  async webhooks(): Promise<Webhook[] | undefined> {
    const hooks = await this.api.list<RawHook>('/hooks').catch(expecting(403));
    return hooks?.map(({ config, active, events }) => ({
      url: config.url ?? '',
      active,
      json: config.content_type === 'json',
      lacks: EVENTS.filter((wanted) => !events.some((event) => event.startsWith(wanted))),
    }));
  }
}
