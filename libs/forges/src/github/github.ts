import type { ForgeConfig } from '@landq/config';
import type { Endpoints } from '@octokit/types';
import {
  commentOf,
  isoSeconds,
  latestReviews,
  pullChangeOf,
  pullOf,
  pushersAmong,
  type RawComment,
  type RawIssue,
  type RawPull,
  sameName,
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
  WorkflowRun,
} from '../forge';
import { createClient } from '../http/client';
import { RateLimit } from '../http/rate-limit';
import { PAGE_SIZE, RepoApi } from '../http/repo-api';
import type { RequiredCheck, Rules } from '../rules';
import { readChecks, readWorkflowRuns } from './checks';
import { diagnose } from './diagnose';
import { readRewrites } from './graphql';
import { apiUrlOf, type Identity, identityOf } from './identity';
import { EVENTS } from './permissions';
import { readRules } from './rules';
import { scratchOn } from './scratch';
import { cacheByEtag, WritePace } from './throttling';

const APPROVAL_BY_STATE: Record<string, boolean | null> = {
  APPROVED: true,
  CHANGES_REQUESTED: false,
  DISMISSED: null,
};
const REWRITE_EVENTS = ['base_ref_changed', 'automatic_base_change_succeeded', 'head_ref_force_pushed'];

/** One item of a list, as GitHub's description of its API has it. */
type ItemOf<Route extends keyof Endpoints> = Extract<Endpoints[Route]['response']['data'], unknown[]>[number];
type RawEvent = ItemOf<'GET /repos/{owner}/{repo}/issues/{issue_number}/events'>;
type RawReview = ItemOf<'GET /repos/{owner}/{repo}/pulls/{pull_number}/reviews'>;
type RawLineComment = ItemOf<'GET /repos/{owner}/{repo}/pulls/{pull_number}/comments'>;
type RawHook = ItemOf<'GET /repos/{owner}/{repo}/hooks'>;

export class GitHub extends CommonCalls implements Forge {
  readonly noticesMerges = true;
  readonly checksPushedCommits = true;
  readonly scratch = scratchOn(this.api);
  private readonly rateLimit: RateLimit;
  private readonly identity: Identity;
  private readonly writePace: WritePace;

  constructor(config: ForgeConfig, env: NodeJS.ProcessEnv, timeoutMs: number) {
    const identity = identityOf(config, env, timeoutMs);
    const header = async (): Promise<string> => `Bearer ${await identity.token()}`;
    const rateLimit = new RateLimit();
    const client = createClient(
      apiUrlOf(config.url),
      { header, refused: identity.forget },
      timeoutMs,
      rateLimit,
    );
    cacheByEtag(client);
    const writePace = WritePace.of(config);
    writePace.govern(client);
    super(config, new RepoApi(client, config.repo));
    this.identity = identity;
    this.rateLimit = rateLimit;
    this.writePace = writePace;
  }

  async gitAuthorization(): Promise<string> {
    return `Basic ${btoa(`x-access-token:${await this.identity.token()}`)}`;
  }

  login(): Promise<string> {
    return this.identity.login(this.api.client);
  }

  callsLeft(): number | undefined {
    return this.rateLimit.callsLeft;
  }

  hasSpareWrites(): boolean {
    return this.writePace.hasSpare();
  }

  /** A pull request's JSON changes with every push to the repository, so reading each alone would cost a call each. */
  async pulls(numbers: number[]): Promise<Map<number, Pull | undefined>> {
    const pulls = new Map<number, Pull | undefined>();
    const unread = (): number[] => numbers.filter((number) => !pulls.has(number));
    for (let page = 1; unread().length > 2; page++) {
      // A page that is not quite full size can be cached. What a stale last page hides is read alone below.
      const per_page = PAGE_SIZE - 1;
      const params = { state: 'open', sort: 'updated', direction: 'desc', per_page, page };
      const data = await this.api.call<RawPull[]>('GET', '/pulls', params);
      for (const raw of data) pulls.set(raw.number, pullOf(raw));
      if (data.length < per_page) break;
    }
    for (const number of unread()) pulls.set(number, await this.pull(number));
    return pulls;
  }

  async pullsChangedSince(time: number): Promise<PullChange[]> {
    const issues = await this.api.list<RawIssue>('/issues', { state: 'all', since: isoSeconds(time) });
    return issues.filter((issue) => issue.pull_request).map(pullChangeOf);
  }

  async pastOf(pull: number): Promise<PullPast> {
    const events = await this.api.list<RawEvent>(`/issues/${pull}/events`);
    const wasRewritten = events.some(({ event }) => REWRITE_EVENTS.includes(event));
    const rewrites = wasRewritten ? await readRewrites(this.api, pull) : [];
    return {
      bases: rewrites.flatMap(({ previousRefName, oldBase }) => previousRefName ?? oldBase ?? []),
      heads: rewrites.flatMap(({ beforeCommit }) => beforeCommit?.oid ?? []),
    };
  }

  /** GitHub dates only the last push to the whole repository, and only to the second. */
  async wasPushedAfter({ pushedAt = 0 }: Pull, { createdAt }: Moment): Promise<boolean> {
    return pushedAt >= createdAt;
  }

  async pushersOf({ number, branch, sha }: Pull, since?: string): Promise<string[] | undefined> {
    const { client, repo: own } = this.api;
    const { head } = (
      await client.request('GET /repos/{owner}/{repo}/pulls/{pull_number}', { ...own, pull_number: number })
    ).data;
    const [owner, repo] = head.repo?.full_name.split('/') ?? [];
    if (!owner || !repo) return undefined;
    // landq may not be able to see a private fork.
    const pushes = await client
      .paginate('GET /repos/{owner}/{repo}/activity', {
        owner,
        repo,
        ref: `refs/heads/${branch}`,
        per_page: PAGE_SIZE,
      })
      .catch(expecting(403, 404));
    return pushersAmong(
      (pushes ?? []).map(({ after, actor }) => ({ head: after, by: actor?.login ?? '' })).reverse(),
      sha,
      since,
    );
  }

  async openPulls(base?: string): Promise<Pull[]> {
    return (await this.api.list<RawPull>('/pulls', { state: 'open', base })).map(pullOf);
  }

  rules(branch: string): Promise<Rules> {
    return readRules(this.api, branch, this.config.acceptRules);
  }

  async reviews(pull: number): Promise<Reviews> {
    const all = await this.api.list<RawReview>(`/pulls/${pull}/reviews`);
    const { approvedBy, blockedBy } = latestReviews(
      all.flatMap(({ user, state }) =>
        user && state in APPROVAL_BY_STATE ? [[user.login, APPROVAL_BY_STATE[state] ?? null]] : [],
      ),
    );
    // Anyone who can read a repository can review in it, so reviews by those who may not write are dropped.
    const writers = new Set<string>();
    for (const user of [...approvedBy, ...blockedBy]) if (await this.mayWrite(user)) writers.add(user);
    const counts = (user: string): boolean => writers.has(user);
    return { approvedBy: approvedBy.filter(counts), blockedBy: blockedBy.filter(counts) };
  }

  async changeRequests(pull: number): Promise<ChangeRequest[]> {
    const { blockedBy } = await this.reviews(pull);
    const reviews = blockedBy.length > 0 ? await this.api.list<RawReview>(`/pulls/${pull}/reviews`) : [];
    const asking = reviews.filter(
      ({ user, state }) => state === 'CHANGES_REQUESTED' && blockedBy.includes(user?.login ?? ''),
    );
    if (asking.length === 0) return [];
    const comments = await this.api.list<RawLineComment>(`/pulls/${pull}/comments`);
    return asking.map(({ id, user, body }) => ({
      id: Number(id),
      author: user?.login ?? '',
      body,
      comments: comments
        .filter((comment) => Number(comment.pull_request_review_id) === Number(id))
        .map(({ path, line, body: text }) => ({ path, line, body: text })),
    }));
  }

  markMerged(): Promise<boolean> {
    return Promise.resolve(false);
  }

  async commentsOn(pull: number): Promise<Comment[]> {
    return (await this.api.list<RawComment>(`/issues/${pull}/comments`)).map(commentOf);
  }

  async lastLabelling(pull: number, label: string): Promise<Labelling | undefined> {
    const last = (await this.api.list<RawEvent>(`/issues/${pull}/events`)).findLast(
      (event) => event.event === 'labeled' && 'label' in event && sameName(event.label.name, label),
    );
    return (
      last && {
        id: Number(last.id),
        pull,
        author: last.actor?.login ?? '',
        createdAt: Date.parse(last.created_at),
      }
    );
  }

  async removeLabel(pull: number, name: string): Promise<void> {
    await this.api.call('DELETE', `/issues/${pull}/labels/{name}`, { name }).catch(expecting(404));
  }

  checks(sha: string, required: RequiredCheck[] = []): Promise<Check[]> {
    return readChecks(this.api, sha, required);
  }

  async jobLog(job: number): Promise<string> {
    const data = await this.api.call<string | ArrayBuffer>('GET', `/actions/jobs/${job}/logs`);
    const log = (await new Response(data).text()).replace(/^\S+Z /gm, '');
    // The log is cut after its last error, since the rest is only the runner's clean-up.
    const error = log.lastIndexOf('##[error]');
    return error < 0 ? log : log.slice(0, log.indexOf('\n', error) + 1 || undefined);
  }

  async isVerified(commit_sha: string): Promise<boolean> {
    const { client, repo } = this.api;
    const { data } = await client.request('GET /repos/{owner}/{repo}/git/commits/{commit_sha}', {
      ...repo,
      commit_sha,
    });
    return data.verification.verified;
  }

  async workflowRuns(on: { branch: string } | { sha: string }): Promise<WorkflowRun[] | undefined> {
    const runs = await readWorkflowRuns(this.api, 'sha' in on ? { head_sha: on.sha } : on);
    return runs?.map(({ id, check_suite_id, event, run_attempt = 1, status }) => ({
      id: Number(id),
      suite: check_suite_id === undefined ? undefined : Number(check_suite_id),
      event,
      attempt: run_attempt,
      isActive: status !== 'completed',
    }));
  }

  async rerunFailedJobs(run: number): Promise<void> {
    await this.api.call('POST', `/actions/runs/${run}/rerun-failed-jobs`);
  }

  async cancelRun(run: number): Promise<void> {
    await this.api.call('POST', `/actions/runs/${run}/cancel`).catch(expecting(409));
  }

  diagnose(intent: Intent): Promise<Finding[]> {
    return diagnose(this.api, this.identity, this.config, intent);
  }

  async webhooks(): Promise<Webhook[] | undefined> {
    // An App's webhook is set in the App, and is not listed among the repository's webhooks.
    if (this.identity.granted) return undefined;
    const hooks = await this.api.list<RawHook>('/hooks').catch(expecting(403, 404));
    return hooks?.map(({ config, active, events }) => ({
      url: config.url ?? '',
      active,
      json: config.content_type === 'json',
      lacks: events.includes('*') ? [] : EVENTS.filter((event) => !events.includes(event)),
    }));
  }
}
