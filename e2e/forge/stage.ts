export const HOOK_SECRET = 'webhook-secret-of-the-tests';

export type CheckState = 'pending' | 'passed' | 'failed' | 'skipped';

export interface Opening {
  base?: string;
  title?: string;
  body?: string;
  fork?: boolean;
}

export interface PullSeen {
  state: 'open' | 'closed' | 'merged';
  sha: string;
  base: string;
  title: string;
  body?: string;
  labels: string[];
}

export interface Protection {
  approvals?: number;
  checks?: string[];
  signed?: boolean;
  codeOwners?: boolean;
  dismissStale?: boolean;
  /** A branch must be up to date. */
  strict?: boolean;
  /** Whether landq may push despite the protection. */
  mayPush?: boolean;
}

/** One repository on a forge, and what people and CI do there. `alice` and `bob` may write; `mallory` may only read. */
export interface Stage {
  type: 'github' | 'gitea';
  url: string;
  name: string;
  token: string;
  end(): Promise<void>;

  open(branch: string, opening: Opening): Promise<number>;
  /** Lets the forge notice a push by the test. */
  pushed(): Promise<void>;
  pull(number: number): Promise<PullSeen>;
  close(number: number): Promise<void>;
  /** A title that begins with "WIP:" makes it a draft. */
  rename(number: number, title: string): Promise<void>;
  /** Pushes a commit that the remote has to the fork, as its author or as a writer. */
  pushToFork(number: number, sha: string, by?: 'mallory' | 'boss'): Promise<void>;
  describe(number: number, body: string): Promise<void>;
  openIssue(): Promise<number>;
  issueState(issue: number): Promise<string>;
  /** After this, a squashed pull request can only be closed. */
  forbidManualMerges(): Promise<void>;
  say(pull: number, body: string, by?: string): Promise<number>;
  edit(comment: number, body: string): Promise<void>;
  /** landq's comments. */
  replies(pull: number): Promise<string[]>;
  label(pull: number, on?: boolean, name?: string): Promise<void>;
  review(pull: number, by: string, approves?: boolean, body?: string): Promise<void>;
  check(sha: string, name: string, state: CheckState, log?: string): Promise<void>;
  /** landq's latest statuses on a commit, oldest first. */
  ownStatuses(sha: string): Promise<string[]>;
  protect(protection: Protection): Promise<void>;
  /** Protects the target, so that only these people and landq may merge. */
  limitMergesTo(users: string[]): Promise<void>;
}
