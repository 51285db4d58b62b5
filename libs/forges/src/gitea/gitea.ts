import { setTimeout as delay } from 'node:timers/promises';
import type { ForgeConfig } from '@landq/config';
import {
  commentOf,
  isoSeconds,
  isTrustedBot,
  latestReviews,
  pullChangeOf,
  pullOf,
  pushersAmong,
  type RawComment,
  type RawIssue,
  type RawPull,
  sameName,
  stateOf,
} from '../api-shapes';
import { CommonCalls } from '../common-calls';
import { expecting } from '../fault';
import type {
  ChangeRequest,
  Check,
  Comment,
  Finding,
  Forge,
  Intent,
  Labelling,
  Moment,
  Pull,
  PullChange,
  PullPast,
  Reviews,
  Webhook,
} from '../forge';
import { createClient } from '../http/client';
import type { Rules } from '../rules';
import { configuredToken } from '../secret';
import { GiteaApi, type RawReview } from './api';
import { diagnose } from './diagnose';
import { pushesIn, type RawEvent, wasPushedAfter } from './pushes';
import { readRules } from './rules';
import { scratchOn } from './scratch';

type Label = { id: number; name: string };
type RawStatus = {
  id: number;
  context: string;
  status: string;
  target_url: string;
  description: string;
  created_at: string;
};
type RawHook = { active: boolean; events: string[]; config: { url?: string; content_type?: string } };

const RECORD_MS = 10_000;
const RETRY_MS = 300;

const EVENTS = [
  'push',
  'pull_request',
  'pull_request_label',
  'pull_request_comment',
  'pull_request_review',
  'status',
];

export class Gitea extends CommonCalls implements Forge {
  readonly noticesMerges = false;
  readonly checksPushedCommits = false;
  readonly scratch = scratchOn(this.api);
  readonly gitAuthorization: () => Promise<string>;

  constructor(config: ForgeConfig, env: NodeJS.ProcessEnv, timeoutMs: number) {
    const header = async (): Promise<string> => `token ${configuredToken(config, env)}`;
    super(config, new GiteaApi(createClient(`${config.url}/api/v1`, { header }, timeoutMs), config.repo));
    this.gitAuthorization = header;
  }

  async login(): Promise<string> {
    return (await this.api.call<{ login: string }>('GET', '//user')).login;
  }

  callsLeft = (): undefined => undefined;
  hasSpareWrites = (): boolean => true;

  // Gitea has no rate limit, and lists pull requests slowly.
  async pulls(numbers: number[]): Promise<Map<number, Pull | undefined>> {
    const pulls = new Map<number, Pull | undefined>();
    for (const number of numbers) pulls.set(number, await this.pull(number));
    return pulls;
  }

  async pullsChangedSince(time: number): Promise<PullChange[]> {
    const params = { type: 'pulls', state: 'all', since: isoSeconds(time) };
    return (await this.api.list<RawIssue>('/issues', params)).map(pullChangeOf);
  }

  private timeline(pull: number): Promise<RawEvent[]> {
    return this.api.list(`/issues/${pull}/timeline`);
  }

  async pastOf(pull: number): Promise<PullPast> {
    const events = await this.timeline(pull);
    return {
      bases: events.filter(({ type }) => type === 'change_target_branch').map(({ old_ref }) => old_ref),
      heads: pushesIn(events).flatMap(({ replaced }) => replaced ?? []),
    };
  }

  async wasPushedAfter(pull: Pull, moment: Moment): Promise<boolean> {
    return wasPushedAfter(await this.timeline(pull.number), pull, moment);
  }

  /** Gitea records a push a moment after the head has moved, so this waits for the record. */
  async pushersOf({ number, sha }: Pull, since?: string): Promise<string[] | undefined> {
    for (const giveUpAt = Date.now() + RECORD_MS; ; await delay(RETRY_MS)) {
      const pushers = pushersAmong(pushesIn(await this.timeline(number)), sha, since);
      if (pushers || Date.now() > giveUpAt) return pushers;
    }
  }

  async openPulls(base?: string): Promise<Pull[]> {
    const pulls = (await this.api.list<RawPull>('/pulls', { state: 'open', base_branch: base })).map(pullOf);
    // Older servers ignore the filter.
    return pulls.filter((pull) => base === undefined || pull.base === base);
  }

  rules(branch: string): Promise<Rules> {
    return readRules(this.api, branch, this.config.acceptRules);
  }

  async reviews(pull: number): Promise<Reviews> {
    const all = await this.api.list<RawReview>(`/pulls/${pull}/reviews`);
    return latestReviews(
      all
        .filter(({ state }) => state === 'APPROVED' || state === 'REQUEST_CHANGES')
        .sort((a, b) => a.id - b.id)
        .map(({ user, state, official, stale, dismissed }) => {
          const approves = state === 'APPROVED';
          const login = user?.login ?? '';
          const counts = (official || isTrustedBot(this.config, login)) && !dismissed && !(approves && stale);
          return [login, counts ? approves : null];
        }),
    );
  }

  async changeRequests(pull: number): Promise<ChangeRequest[]> {
    const { blockedBy } = await this.reviews(pull);
    const requests: ChangeRequest[] = [];
    for (const { id, user, state, body } of blockedBy.length > 0
      ? await this.api.list<RawReview>(`/pulls/${pull}/reviews`)
      : []) {
      if (state !== 'REQUEST_CHANGES' || !user || !blockedBy.includes(user.login)) continue;
      const comments = await this.api.call<{ path: string; position: number; body: string }[]>(
        'GET',
        `/pulls/${pull}/reviews/${id}/comments`,
      );
      requests.push({
        id,
        author: user.login,
        body: body ?? '',
        comments: comments.map(({ path, position, body: text }) => ({ path, line: position, body: text })),
      });
    }
    return requests;
  }

  async markMerged(pull: number, commit: string): Promise<boolean> {
    const merge = { Do: 'manually-merged', MergeCommitID: commit, delete_branch_after_merge: false };
    // 405 means either that it is merged already, or that the repository does not allow this.
    await this.api.call('POST', `/pulls/${pull}/merge`, merge).catch(expecting(403, 404, 405, 409));
    return (await this.pull(pull))?.state === 'merged';
  }

  async commentsOn(pull: number): Promise<Comment[]> {
    return (await this.api.call<RawComment[]>('GET', `/issues/${pull}/comments`)).map(commentOf);
  }

  async lastLabelling(pull: number, label: string): Promise<Labelling | undefined> {
    // The event's body is "1" if the label was added, and empty if it was removed.
    const last = (await this.timeline(pull)).findLast(
      (event) => event.type === 'label' && event.body === '1' && sameName(event.label?.name ?? '', label),
    );
    return (
      last && { id: last.id, pull, author: last.user?.login ?? '', createdAt: Date.parse(last.created_at) }
    );
  }

  async removeLabel(pull: number, label: string): Promise<void> {
    for (const { id, name } of await this.api.call<Label[]>('GET', `/issues/${pull}/labels`)) {
      if (sameName(name, label)) await this.api.call('DELETE', `/issues/${pull}/labels/${id}`);
    }
  }

  async checks(sha: string): Promise<Check[]> {
    const all = await this.api.list<RawStatus>(`/statuses/${sha}`, { sort: 'highestindex' });
    const latest = new Map(all.sort((a, b) => a.id - b.id).map((status) => [status.context, status]));
    return [...latest.values()].map(({ context, status, target_url, description, created_at }) => ({
      name: context,
      // Older versions of Gitea's own Actions report a skipped job as a success with these words.
      state: status === 'success' && description === 'Has been skipped' ? 'skipped' : stateOf(status),
      url: target_url.startsWith('/') ? new URL(target_url, this.config.url).href : target_url || undefined,
      summary: description,
      endedAt: Date.parse(created_at),
    }));
  }

  async isVerified(sha: string): Promise<boolean> {
    type Raw = { commit: { verification: { verified: boolean } | null } };
    return Boolean((await this.api.call<Raw>('GET', `/git/commits/${sha}`)).commit.verification?.verified);
  }

  // Gitea's statuses do not identify a job, and its API cannot cancel a run, so these do nothing.
  jobLog = (): Promise<string> => Promise.resolve('');
  workflowRuns = (): Promise<[]> => Promise.resolve([]);
  rerunFailedJobs = (): Promise<void> => Promise.resolve();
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
