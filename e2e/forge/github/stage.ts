import type { TestRepo } from '@landq/testing';
import type { CheckState, Opening, Protection, PullSeen, Stage } from '../stage';
import { GITHUB_TOKEN, GitHubDouble } from './double';
import { FIRST_ISSUE, GitHubState, now, type PullState } from './state';

const CONCLUSIONS = {
  pending: null,
  passed: 'success',
  failed: 'failure',
  skipped: 'skipped',
  cancelled: 'cancelled',
};

export class GitHubStage implements Stage {
  readonly type = 'github';
  readonly name = 'acme/shop';
  readonly token = GITHUB_TOKEN;

  private constructor(
    readonly double: GitHubDouble,
    readonly state: GitHubState,
    readonly url = double.origin,
  ) {}

  static async create(repo: TestRepo): Promise<GitHubStage> {
    const state = new GitHubState(repo);
    return new GitHubStage(await new GitHubDouble(state).listen(), state);
  }

  async end(): Promise<void> {
    this.double.close();
    if (this.double.violations.length > 0) throw new Error([...new Set(this.double.violations)].join('\n'));
  }

  stored(number: number): PullState {
    return this.state.pulls[number - 1] as PullState;
  }

  async open(branch: string, opening: Opening): Promise<number> {
    return (await this.state.open(branch, opening, opening.fork ? 'mallory' : 'alice')).number;
  }

  pushed = (): Promise<void> => this.state.afterPush();
  pull = async (number: number): Promise<PullSeen> => this.stored(number);

  async rename(number: number, title: string): Promise<void> {
    Object.assign(this.stored(number), { title, draft: title.startsWith('WIP:'), updatedAt: now() });
  }

  async pushToFork(number: number, sha: string, by = 'mallory'): Promise<void> {
    await this.state.repo.onRemote('update-ref', `refs/pull/${number}/head`, sha);
    this.stored(number).pushedAt = now();
    this.stored(number).pushes?.push({ sha, by });
    await this.pushed();
  }

  async describe(number: number, body: string): Promise<void> {
    Object.assign(this.stored(number), { body, updatedAt: now() });
  }

  openIssue = async (): Promise<number> => FIRST_ISSUE + this.state.issues.push({ state: 'open' }) - 1;
  issueState = async (issue: number): Promise<string> =>
    String(this.state.issues[issue - FIRST_ISSUE]?.state);
  // GitHub has no way to mark a pull request as merged.
  forbidManualMerges = (): Promise<void> => Promise.resolve();

  async close(number: number): Promise<void> {
    Object.assign(this.stored(number), { state: 'closed', updatedAt: now() });
  }

  async say(pull: number, body: string, by = 'alice'): Promise<number> {
    const id = this.state.nextId();
    this.state.comments.push({ id, pull, by, body, createdAt: now(), updatedAt: now() });
    return id;
  }

  async edit(comment: number, body: string): Promise<void> {
    Object.assign(this.state.comments.find(({ id }) => id === comment) ?? {}, { body, updatedAt: now() });
  }

  async replies(number: number): Promise<string[]> {
    return this.state.comments
      .filter(({ pull, by }) => pull === number && ['bot', 'landq-app[bot]'].includes(by))
      .map(({ body }) => body);
  }

  async label(number: number, on = true, name = 'land', by = 'alice'): Promise<void> {
    const pull = Object.assign(this.stored(number), { labels: on ? [name] : [], updatedAt: now() });
    if (on) pull.labellings.push({ id: this.state.nextId(), name, by, at: now() });
  }

  async review(number: number, by: string, approves = true, body = ''): Promise<void> {
    const state = approves ? 'APPROVED' : 'CHANGES_REQUESTED';
    this.stored(number).reviews.push({ id: this.state.nextId(), by, state, body, at: now() });
    this.stored(number).updatedAt = now();
  }

  async check(sha: string, name: string, state: CheckState | 'cancelled', log = ''): Promise<void> {
    const { checkRuns } = this.state;
    const run = checkRuns.find((known) => known.sha === sha && known.name === name);
    const result = {
      conclusion: CONCLUSIONS[state],
      log: `${now()} ${log}\n${now()} ##[error]Exit code 1.\n${now()} Cleaning up\n`,
    };
    if (run) Object.assign(run, result);
    else checkRuns.push({ id: this.state.nextId(), sha, name, ...result });
  }

  async ownStatuses(commit: string): Promise<string[]> {
    return this.state.statuses
      .filter(({ sha, context }) => sha === commit && context === 'landq')
      .map(({ state }) => state);
  }

  async limitMergesTo(users: string[]): Promise<void> {
    const restrictions = { users: ['bot', ...users] };
    this.state.classic = { approvals: 0, checks: [], readable: true, restrictions };
  }

  async protect({
    approvals = 0,
    checks = [],
    signed = false,
    mayPush = true,
    codeOwners = false,
    dismissStale = false,
    strict = false,
  }: Protection): Promise<void> {
    const reviews = {
      required_approving_review_count: approvals,
      require_code_owner_review: codeOwners,
      dismiss_stale_reviews_on_push: dismissStale,
      require_last_push_approval: false,
      required_review_thread_resolution: false,
      require_extra_approval_for_unattributed_changes: true,
    };
    const statuses = {
      required_status_checks: checks.map((context) => ({ context })),
      strict_required_status_checks_policy: strict,
    };
    this.state.mayBypass = mayPush;
    this.state.rules = [
      { type: 'pull_request', parameters: reviews },
      { type: 'required_status_checks', parameters: statuses },
      ...(signed ? [{ type: 'required_signatures' }] : []),
    ];
  }
}
