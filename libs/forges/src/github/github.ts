import type { ForgeConfig } from '@landq/config';
import { expecting, ForgeFault } from '../fault';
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
import { type Client, createClient } from '../http/client';
import { commentOf, isoSeconds, latestReviews, pullOf, sameLabel, stateOf, statusBody } from '../api-shapes';
import { diagnose } from './diagnose';
import { apiUrlOf, type Identity, identityOf } from './identity';
import { PAGE_SIZE, cacheByEtag, throttleWrites } from './throttling';
import { readProtection, type Repo, rulesOf } from './protection';

const EVENTS = ['push', 'pull_request', 'pull_request_review', 'issue_comment', 'status', 'check_run'];
const APPROVAL_BY_STATE: Record<string, boolean | null> = {
  APPROVED: true,
  CHANGES_REQUESTED: false,
  DISMISSED: null,
};
const REVIEW_DECISION = `query($owner: String!, $repo: String!, $pull: Int!) {
  repository(owner: $owner, name: $repo) { pullRequest(number: $pull) { reviewDecision } } }`;

export class GitHub implements Forge {
  readonly noticesMerges = true;
  private readonly identity: Identity;
  private readonly api: Client;
  private readonly repo: Repo;
  private readonly paged: Repo & { per_page: number };

  constructor(config: ForgeConfig, env: NodeJS.ProcessEnv, timeoutMs: number) {
    const [owner = '', repo = ''] = config.repo.split('/');
    this.repo = { owner, repo };
    this.paged = { owner, repo, per_page: PAGE_SIZE };
    const identity = identityOf(config, env, timeoutMs);
    this.identity = identity;
    const header = async (): Promise<string> => `Bearer ${await identity.token()}`;
    this.api = createClient(apiUrlOf(config.url), { header, refused: () => identity.forget() }, timeoutMs);
    cacheByEtag(this.api);
    throttleWrites(this.api);
  }

  async gitAuthorization(): Promise<string> {
    return `Basic ${btoa(`x-access-token:${await this.identity.token()}`)}`;
  }

  login(): Promise<string> {
    return this.identity.login(this.api);
  }

  async mayWrite(username: string): Promise<boolean> {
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

  async rules(branch: string): Promise<Rules> {
    return rulesOf(await readProtection(this.api, this.repo, branch));
  }

  async reviews(pull_number: number): Promise<Reviews> {
    const all = await this.api.paginate('GET /repos/{owner}/{repo}/pulls/{pull_number}/reviews', {
      ...this.paged,
      pull_number,
    });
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

  async reviewsSuffice(pull: number): Promise<boolean> {
    type Reply = { repository: { pullRequest: { reviewDecision: string | null } } };
    const { repository } = await this.api
      .graphql<Reply>(REVIEW_DECISION, { ...this.repo, pull })
      .catch((error: Error) => {
        throw error instanceof ForgeFault
          ? error
          : new ForgeFault(`the forge did not judge #${pull}: ${error.message}`);
      });
    return [null, 'APPROVED'].includes(repository.pullRequest.reviewDecision);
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

  async labellingsSince(label: string, time: number): Promise<Labelling[]> {
    const issues = await this.api.paginate('GET /repos/{owner}/{repo}/issues', {
      ...this.paged,
      state: 'open',
      labels: label,
      since: isoSeconds(time),
    });
    const found: Labelling[] = [];
    for (const { number } of issues.filter((issue) => issue.pull_request)) {
      const events = await this.api.paginate('GET /repos/{owner}/{repo}/issues/{issue_number}/events', {
        ...this.paged,
        issue_number: number,
      });
      const last = events.findLast(
        (event) => event.event === 'labeled' && 'label' in event && sameLabel(event.label.name, label),
      );
      if (last)
        found.push({
          id: Number(last.id),
          pull: number,
          author: last.actor?.login ?? '',
          createdAt: Date.parse(last.created_at),
        });
    }
    return found;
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

  async checks(ref: string): Promise<Check[]> {
    const statuses = await this.api.paginate('GET /repos/{owner}/{repo}/commits/{ref}/statuses', {
      ...this.paged,
      ref,
    });
    const runs = await this.api.paginate('GET /repos/{owner}/{repo}/commits/{ref}/check-runs', {
      ...this.paged,
      ref,
      filter: 'latest',
    });
    // Statuses come newest first.
    const latest = new Map(statuses.toReversed().map((status) => [status.context, status]));
    return [
      ...[...latest.values()].map((status) => ({
        name: status.context,
        state: stateOf(status.state),
        url: status.target_url ?? undefined,
        summary: status.description ?? undefined,
      })),
      ...runs.map((run) => ({
        name: run.name,
        state: stateOf(run.conclusion ?? 'pending'),
        url: run.html_url ?? undefined,
        summary: [run.output.title, run.output.summary].filter(Boolean).join('\n'),
        superseded: runs.some(({ id, name }) => name === run.name && id > run.id),
        job: run.app?.slug === 'github-actions' ? Number(run.id) : undefined,
      })),
    ];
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
    if (this.identity.permissions) return undefined;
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
