import type { TestRepo } from '@landq/testing';
import type { Opening } from '../stage';
import type { Classic, Rule, Ruleset } from './rules';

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
  /** The pushes to its fork. */
  pushes?: { sha: string; by: string }[];
  labellings: { id: number; name: string; by: string; at: string }[];
  reviews: { id: number; by: string; state: string; body?: string; at?: string }[];
  reviewDecision: string | null;
  /** The rules that only GitHub can judge, and that it does not meet. */
  unmet?: string[];
  /** What GitHub says instead of judging it, as while it is still working that out. */
  mergeState?: 'UNKNOWN' | 'DIRTY' | 'BLOCKED';
  /** Its commits belong to no account. */
  isUnattributed?: boolean;
  /** Whether each conversation is resolved. */
  threads?: boolean[];
  /** The bases and heads that it had before a change of base or a force push. */
  rewrites?: { base?: string; head?: string }[];
  /** GitHub manages its base, as part of a native stack. */
  inNativeStack?: boolean;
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
  readonly statuses: {
    id: number;
    sha: string;
    context: string;
    state: string;
    description?: string;
    app?: number;
  }[] = [];
  readonly checkRuns: {
    id: number;
    sha: string;
    name: string;
    conclusion: string | null;
    log: string;
    app?: number;
    /** The workflow run that it is a job of. */
    run?: number;
    endedAt?: string;
  }[] = [];
  readonly runs: {
    id: number;
    branch: string;
    sha?: string;
    workflow?: number;
    event?: string;
    attempt?: number;
    status: string;
    cancelAsked?: boolean;
  }[] = [];
  readonly hooks: { url: string; events: string[] }[] = [];
  readonly labels = new Set<string>();
  /** The rules of the ruleset "Guard main", and who may bypass it. */
  rules: Rule[] = [];
  mayBypass = true;
  bypassActors?: Ruleset['actors'];
  otherRulesets: Ruleset[] = [];
  classic?: Classic;
  trustsSignatures = true;
  /** The members of each team. A team's ID is its place here, and so is an account's in `roles`. */
  readonly teams: Record<string, string[]> = { leads: ['bob'], devs: ['alice', 'bob'] };
  readonly apps: Record<string, { id: number; isPrivate: boolean }> = {
    'landq-app': { id: 77, isPrivate: true },
    'open-ci': { id: 41, isPrivate: false },
    'house-ci': { id: 42, isPrivate: true },
  };
  readonly roles: Record<string, string> = {
    alice: 'write',
    bob: 'admin',
    bot: 'write',
    mallory: 'read',
    boss: 'admin',
  };
  private syncing: Promise<void> = Promise.resolve();

  constructor(readonly repo: TestRepo) {}

  nextId(): number {
    return ++this.lastId;
  }

  /** Doc: the schema `repository`, which is part of every pull request. Each push gives it a new value. */
  get pushedAt(): string {
    return new Date(Date.UTC(2020, 0, 1, 0, 0, this.pushes)).toISOString();
  }

  get rulesets(): Ruleset[] {
    const { rules, bypassActors: actors } = this;
    const bypass = this.mayBypass ? 'always' : 'never';
    return [{ id: 7, name: 'Guard main', branch: 'main', rules, bypass, actors }, ...this.otherRulesets];
  }

  async isBehind({ sha, base }: PullState): Promise<boolean> {
    return (await this.repo.onRemote('rev-list', '-1', `refs/heads/${base}`, `^${sha}`)) !== '';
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
      pushes: [{ sha, by: author }],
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
    if (!this.rules.some(({ parameters }) => parameters?.dismiss_stale_reviews_on_push)) return;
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
