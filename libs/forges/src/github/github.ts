import type { ForgeConfig } from '@landq/config';
import type { Endpoints } from '@octokit/types';
import {
  commentOf,
  isoSeconds,
  isTrustedBot,
  latestReviews,
  pullChangeOf,
  pullOf,
  reviewTextsOf,
  sameLabel,
  statusBody,
} from '../api-shapes';
import { expecting } from '../fault';
import type {
  ChangeRequest,
  Check,
  Comment,
  Finding,
  Forge,
  Intent,
  Labelling,
  NewPull,
  Pull,
  PullChange,
  PullPast,
  Reviews,
  Status,
  Webhook,
} from '../forge';
import { type Client, createClient } from '../http/client';
import { RateLimit } from '../http/rate-limit';
import type { Rules } from '../rules';
import { readChecks } from './checks';
import { diagnose } from './diagnose';
import { readRewrites } from './graphql';
import { apiUrlOf, type Identity, identityOf } from './identity';
import { EVENTS } from './permissions';
import type { Repo } from './protection';
import { readRules } from './rules';
import { cacheByEtag, PAGE_SIZE, throttleWrites } from './throttling';

const APPROVAL_BY_STATE: Record<string, boolean | null> = {
  APPROVED: true,
  CHANGES_REQUESTED: false,
  DISMISSED: null,
};
const REWRITE_EVENTS = ['base_ref_changed', 'automatic_base_change_succeeded', 'head_ref_force_pushed'];

type Data<Path extends 'issues/{issue_number}/events' | 'pulls/{pull_number}/reviews'> =
  Endpoints[`GET /repos/{owner}/{repo}/${Path}`]['response']['data'];

export class GitHub implements Forge {
  readonly noticesMerges = true;
  readonly passesSkippedChecks = true;
  readonly checksPushedCommits = true;
  private readonly rateLimit = new RateLimit();
  private readonly identity: Identity;
  private readonly api: Client;
  private readonly repo: Repo;
  private readonly paged: Repo & { per_page: number };

  constructor(
    private readonly config: ForgeConfig,
    env: NodeJS.ProcessEnv,
    timeoutMs: number,
  ) {
    const [owner = '', repo = ''] = config.repo.split('/');
    this.repo = { owner, repo };
    this.paged = { owner, repo, per_page: PAGE_SIZE };
    const identity = identityOf(config, env, timeoutMs);
    this.identity = identity;
    const header = async (): Promise<string> => `Bearer ${await identity.token()}`;
    this.api = createClient(
      apiUrlOf(config.url),
      { header, refused: () => identity.forget() },
      timeoutMs,
      this.rateLimit,
    );
    cacheByEtag(this.api);
    throttleWrites(this.api);
  }

  async gitAuthorization(): Promise<string> {
    return `Basic ${btoa(`x-access-token:${await this.identity.token()}`)}`;
  }

  login(): Promise<string> {
    return this.identity.login(this.api);
  }

  callsLeft(): number | undefined {
    return this.rateLimit.callsLeft;
  }

  async mayWrite(username: string): Promise<boolean> {
    if (isTrustedBot(this.config, username)) return true;
    const reply = await this.api
      .request('GET /repos/{owner}/{repo}/collaborators/{username}/permission', { ...this.repo, username })
      .catch(expecting(404));
    return ['admin', 'write'].includes(reply?.data.permission ?? '');
  }

  async pull(pull_number: number): Promise<Pull | undefined> {
    const reply = await this.api
      .request('GET /repos/{owner}/{repo}/pulls/{pull_number}', { ...this.repo, pull_number })
      .catch(expecting(404));
    // A 404 may also mean that the token can no longer see the repository. This call throws in that case, so
    // that the pull request is not taken to be gone.
    if (!reply) await this.api.request('GET /repos/{owner}/{repo}/pulls', { ...this.repo, per_page: 1 });
    return reply && pullOf(reply.data);
  }

  /** A pull request's JSON changes with every push to the repository, so reading each alone would cost a call each. */
  async pulls(numbers: number[]): Promise<Map<number, Pull | undefined>> {
    const pulls = new Map<number, Pull | undefined>();
    const unread = (): number[] => numbers.filter((number) => !pulls.has(number));
    for (let page = 1; unread().length > 2; page++) {
      // A page that is not quite full size can be cached. What a stale last page hides is read alone below.
      const per_page = PAGE_SIZE - 1;
      const params = {
        ...this.repo,
        state: 'open',
        sort: 'updated',
        direction: 'desc',
        per_page,
        page,
      } as const;
      const { data } = await this.api.request('GET /repos/{owner}/{repo}/pulls', params);
      for (const raw of data) pulls.set(raw.number, pullOf(raw));
      if (data.length < per_page) break;
    }
    for (const number of unread()) pulls.set(number, await this.pull(number));
    return pulls;
  }

  async pullsChangedSince(time: number): Promise<PullChange[]> {
    const params = { ...this.paged, state: 'open', since: isoSeconds(time) } as const;
    const issues = await this.api.paginate('GET /repos/{owner}/{repo}/issues', params);
    return issues.filter((issue) => issue.pull_request).map(pullChangeOf);
  }

  async pastOf(pull: number): Promise<PullPast> {
    const wasRewritten = (await this.eventsOf(pull)).some(({ event }) => REWRITE_EVENTS.includes(event));
    const rewrites = wasRewritten ? await readRewrites(this.api, this.repo, pull) : [];
    return {
      bases: rewrites.flatMap(({ previousRefName, oldBase }) => previousRefName ?? oldBase ?? []),
      heads: rewrites.flatMap(({ beforeCommit }) => beforeCommit?.oid ?? []),
    };
  }

  private eventsOf(issue_number: number): Promise<Data<'issues/{issue_number}/events'>> {
    return this.api.paginate('GET /repos/{owner}/{repo}/issues/{issue_number}/events', {
      ...this.paged,
      issue_number,
    });
  }

  private reviewsOf(pull_number: number): Promise<Data<'pulls/{pull_number}/reviews'>> {
    return this.api.paginate('GET /repos/{owner}/{repo}/pulls/{pull_number}/reviews', {
      ...this.paged,
      pull_number,
    });
  }

  async openPulls(base?: string): Promise<Pull[]> {
    return (
      await this.api.paginate('GET /repos/{owner}/{repo}/pulls', { ...this.paged, state: 'open', base })
    ).map(pullOf);
  }

  async isProtected(branch: string): Promise<boolean> {
    const reply = await this.api
      .request('GET /repos/{owner}/{repo}/branches/{branch}', { ...this.repo, branch })
      .catch(expecting(404));
    return Boolean(reply?.data.protected);
  }

  rules(branch: string): Promise<Rules> {
    return readRules(this.api, this.repo, branch);
  }

  async reviews(pull: number): Promise<Reviews> {
    const all = await this.reviewsOf(pull);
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

  async reviewTexts(pull: number): Promise<Comment[]> {
    return reviewTextsOf(pull, await this.reviewsOf(pull));
  }

  async changeRequests(pull_number: number): Promise<ChangeRequest[]> {
    const { blockedBy } = await this.reviews(pull_number);
    const reviews = blockedBy.length > 0 ? await this.reviewsOf(pull_number) : [];
    const asking = reviews.filter(
      ({ user, state }) => state === 'CHANGES_REQUESTED' && blockedBy.includes(user?.login ?? ''),
    );
    if (asking.length === 0) return [];
    const comments = await this.api.paginate('GET /repos/{owner}/{repo}/pulls/{pull_number}/comments', {
      ...this.paged,
      pull_number,
    });
    return asking.map(({ id, user, body }) => ({
      id: Number(id),
      author: user?.login ?? '',
      body,
      comments: comments
        .filter((comment) => Number(comment.pull_request_review_id) === Number(id))
        .map(({ path, line, body: text }) => ({ path, line, body: text })),
    }));
  }

  async openPull(pull: NewPull): Promise<number> {
    return (await this.api.request('POST /repos/{owner}/{repo}/pulls', { ...this.repo, ...pull })).data
      .number;
  }

  async retarget(pull_number: number, base: string): Promise<void> {
    await this.api.request('PATCH /repos/{owner}/{repo}/pulls/{pull_number}', {
      ...this.repo,
      pull_number,
      base,
    });
  }

  markMerged(): Promise<boolean> {
    return Promise.resolve(false);
  }

  async close(pull_number: number): Promise<void> {
    await this.api.request('PATCH /repos/{owner}/{repo}/pulls/{pull_number}', {
      ...this.repo,
      pull_number,
      state: 'closed',
    });
  }

  async closeIssue(issue_number: number): Promise<void> {
    const issue = { ...this.repo, issue_number };
    const reply = await this.api
      .request('GET /repos/{owner}/{repo}/issues/{issue_number}', issue)
      .catch(expecting(404, 410));
    if (reply?.data.state !== 'open' || reply.data.pull_request) return;
    await this.api.request('PATCH /repos/{owner}/{repo}/issues/{issue_number}', {
      ...issue,
      state: 'closed',
    });
  }

  async commentsSince(time: number): Promise<Comment[]> {
    return (
      await this.api.paginate('GET /repos/{owner}/{repo}/issues/comments', {
        ...this.paged,
        since: isoSeconds(time),
      })
    ).map(commentOf);
  }

  async commentsOn(issue_number: number): Promise<Comment[]> {
    return (
      await this.api.paginate('GET /repos/{owner}/{repo}/issues/{issue_number}/comments', {
        ...this.paged,
        issue_number,
      })
    ).map(commentOf);
  }

  async addComment(issue_number: number, body: string): Promise<number> {
    const { data } = await this.api.request('POST /repos/{owner}/{repo}/issues/{issue_number}/comments', {
      ...this.repo,
      issue_number,
      body,
    });
    return Number(data.id);
  }

  async editComment(comment_id: number, body: string): Promise<void> {
    await this.api.request('PATCH /repos/{owner}/{repo}/issues/comments/{comment_id}', {
      ...this.repo,
      comment_id,
      body,
    });
  }

  async lastLabelling(pull: number, label: string): Promise<Labelling | undefined> {
    const last = (await this.eventsOf(pull)).findLast(
      (event) => event.event === 'labeled' && 'label' in event && sameLabel(event.label.name, label),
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

  async removeLabel(issue_number: number, name: string): Promise<void> {
    await this.api
      .request('DELETE /repos/{owner}/{repo}/issues/{issue_number}/labels/{name}', {
        ...this.repo,
        issue_number,
        name,
      })
      .catch(expecting(404));
  }

  checks(sha: string, apps?: Rules['checkApps']): Promise<Check[]> {
    return readChecks(this.api, this.repo, sha, apps);
  }

  async setStatus(sha: string, status: Status): Promise<void> {
    await this.api.request('POST /repos/{owner}/{repo}/statuses/{sha}', {
      ...this.repo,
      sha,
      ...statusBody(status),
    });
  }

  async jobLog(job_id: number): Promise<string> {
    const { data } = await this.api.request('GET /repos/{owner}/{repo}/actions/jobs/{job_id}/logs', {
      ...this.repo,
      job_id,
    });
    const log = (await new Response(data as string | ArrayBuffer).text()).replace(/^\S+Z /gm, '');
    // The log is cut after its last error, since the rest is only the runner's clean-up.
    const error = log.lastIndexOf('##[error]');
    return error < 0 ? log : log.slice(0, log.indexOf('\n', error) + 1 || undefined);
  }

  async activeRuns(branch: string): Promise<number[]> {
    // Actions may be turned off, or the token may have no access to it.
    const runs = await this.api
      .paginate('GET /repos/{owner}/{repo}/actions/runs', { ...this.paged, branch })
      .catch(expecting(403, 404));
    return (runs ?? []).filter(({ status }) => status !== 'completed').map(({ id }) => Number(id));
  }

  async cancelRun(run_id: number): Promise<void> {
    await this.api
      .request('POST /repos/{owner}/{repo}/actions/runs/{run_id}/cancel', { ...this.repo, run_id })
      .catch(expecting(409));
  }

  diagnose(intent: Intent): Promise<Finding[]> {
    return diagnose(this.api, this.repo, this.identity, intent);
  }

  async webhooks(): Promise<Webhook[] | undefined> {
    // An App's webhook is set in the App, and is not listed among the repository's webhooks.
    if (this.identity.granted) return undefined;
    const hooks = await this.api
      .paginate('GET /repos/{owner}/{repo}/hooks', this.paged)
      .catch(expecting(403, 404));
    return hooks?.map(({ config, active, events }) => ({
      url: config.url ?? '',
      active,
      json: config.content_type === 'json',
      lacks: events.includes('*') ? [] : EVENTS.filter((event) => !events.includes(event)),
    }));
  }
}
