import type { TestRepo } from '@landq/testing';
import type { Opening } from '../stage';

export interface PullState {
  number: number;
  title: string;
  body?: string;
  author: string;
  branch: string;
  fork: boolean;
  base: string;
  sha: string;
  state: 'open' | 'closed' | 'merged';
  draft: boolean;
  labels: string[];
  updatedAt: string;
  pushedAt?: string;
  labellings: { id: number; name: string; by: string; at: string }[];
  reviews: { id: number; by: string; state: string; body?: string; at?: string }[];
  reviewDecision: string | null;
  /** The rules that only GitHub can judge, and that it does not meet. */
  unmet?: string[];
  /** Whether each conversation is resolved. */
  threads?: boolean[];
  /** The bases and heads that it had before a change of base or a force push. */
  rewrites?: { base?: string; head?: string }[];
  /** GitHub manages its base, as part of a native stack. */
  inNativeStack?: boolean;
}

interface ReviewRule {
  required_approving_review_count: number;
  dismiss_stale_reviews_on_push: boolean;
}

export const now = (): string => new Date().toISOString().replace(/\.\d+/, '');

/** Issues are numbered from here, so that a pull request's number can be its place in the list. */
export const FIRST_ISSUE = 1_001;

/** One repository as GitHub would keep it, over real git. */
export class GitHubState {
  private lastId = 0;
  private pushes = 0;
  readonly pulls: PullState[] = [];
  readonly issues: { state: string }[] = [];
  comments: { id: number; pull: number; by: string; body: string; createdAt: string; updatedAt: string }[] =
    [];
  readonly statuses: { id: number; sha: string; context: string; state: string; description?: string }[] = [];
  readonly checkRuns: {
    id: number;
    sha: string;
    name: string;
    conclusion: string | null;
    log: string;
    app?: number;
  }[] = [];
  readonly runs: { id: number; branch: string; status: string; cancelAsked: boolean }[] = [];
  readonly hooks: { url: string; events: string[] }[] = [];
  rules: { type: string; parameters?: object }[] = [];
  mayBypass = true;
  /** A classic protection, which only an admin may read in full. */
  classic?: {
    approvals: number;
    checks: string[];
    readable: boolean;
    locked?: boolean;
    deployments?: boolean;
    bindsLandq?: boolean;
  };
  readonly roles: Record<string, string> = { alice: 'write', bob: 'admin', bot: 'write', mallory: 'read' };
  private syncing: Promise<void> = Promise.resolve();

  constructor(readonly repo: TestRepo) {}

  nextId(): number {
    return ++this.lastId;
  }

  /** Doc: the schema `repository`, which is part of every pull request. Each push gives it a new value. */
  get pushedAt(): string {
    return new Date(Date.UTC(2020, 0, 1, 0, 0, this.pushes)).toISOString();
  }

  reviewRule = (): ReviewRule | undefined =>
    this.rules.find(({ type }) => type === 'pull_request')?.parameters as ReviewRule;

  requiredChecks(): string[] {
    const rule = this.rules.find(({ type }) => type === 'required_status_checks');
    const { required_status_checks = [] } = (rule?.parameters ?? {}) as {
      required_status_checks?: { context: string }[];
    };
    return [...required_status_checks.map(({ context }) => context), ...(this.classic?.checks ?? [])];
  }

  /** Doc: "About protected branches". A required check may be successful, skipped or neutral. */
  hasPassed(commit: string, check: string): boolean {
    const status = this.statuses.findLast(({ sha, context }) => sha === commit && context === check);
    const run = this.checkRuns.findLast(({ sha, name }) => sha === commit && name === check);
    return status?.state === 'success' || ['success', 'skipped', 'neutral'].includes(run?.conclusion ?? '');
  }

  /** Doc: "About protected branches" and "Available rules for rulesets". Whether landq may push this commit to main. */
  takesPushOf(commit: string): boolean {
    if (this.classic?.locked || (this.reviewRule() && !this.mayBypass)) return false;
    return !this.classic?.bindsLandq || this.classic.checks.every((name) => this.hasPassed(commit, name));
  }

  async open(
    branch: string,
    { base = 'main', title = branch, fork = false, body }: Opening,
    author: string,
  ): Promise<PullState> {
    const { pulls, repo } = this;
    const [number, sha] = [pulls.length + 1, await repo.tip(branch)];
    await repo.onRemote('update-ref', `refs/pull/${number}/head`, sha);
    if (fork) await repo.onRemote('update-ref', '-d', `refs/heads/${branch}`);
    const blank = {
      labels: [],
      labellings: [],
      reviews: [],
      reviewDecision: null,
      draft: false,
      updatedAt: now(),
    };
    const pull: PullState = { ...blank, number, title, body, author, branch, fork, base, sha, state: 'open' };
    pulls.push(pull);
    return pull;
  }

  /** Doc: "Available rules for rulesets". An approval is stale once the diff changes, by a push or by a new base. */
  rewrite(pull: PullState, former?: { base?: string; head?: string }): void {
    pull.updatedAt = now();
    if (former) (pull.rewrites ??= []).push(former);
    if (!this.reviewRule()?.dismiss_stale_reviews_on_push) return;
    for (const review of pull.reviews) if (review.state === 'APPROVED') review.state = 'DISMISSED';
  }

  async contains(branch: string, sha: string): Promise<boolean> {
    return (await this.repo.onRemote('for-each-ref', `--contains=${sha}`, `refs/heads/${branch}`)) !== '';
  }

  /** What GitHub does after any push. */
  afterPush(): Promise<void> {
    this.pushes++;
    return (this.syncing = this.syncing.then(() => this.sync()));
  }

  private async sync(): Promise<void> {
    const listed = await this.repo.onRemote('for-each-ref', '--format=%(refname) %(objectname)');
    const refs = new Map(listed.split('\n').map((line) => line.split(' ') as [string, string]));
    const open = this.pulls.filter(({ state }) => state === 'open');
    const onBase = new Map<string, string>();
    for (const base of new Set(
      open.map((pull) => pull.base).filter((name) => refs.has(`refs/heads/${name}`)),
    ))
      onBase.set(base, await this.repo.onRemote('rev-list', `refs/heads/${base}`));

    for (const pull of open) {
      const pullRef = `refs/pull/${pull.number}/head`;
      const sha = refs.get(pull.fork ? pullRef : `refs/heads/${pull.branch}`);
      if (!sha || !onBase.has(pull.base)) {
        pull.state = 'closed';
        continue;
      }
      const moved = sha !== pull.sha;
      if (moved) {
        const isForced = !pull.fork && !(await this.contains(pull.branch, pull.sha));
        await this.repo.onRemote('update-ref', pullRef, sha);
        this.rewrite(pull, isForced ? { head: pull.sha } : undefined);
        pull.sha = sha;
      }
      // Doc: "About pull request merges", on indirect merges. That a new head which is already on the base closes
      // the pull request instead is not in the docs, but is what channable/hoff reports.
      if (onBase.get(pull.base)?.includes(sha)) pull.state = moved ? 'closed' : 'merged';
    }
  }
}
