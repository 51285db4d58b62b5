import type { PullView } from '@landq/contracts';

export interface Pull extends PullView {
  state: 'open' | 'closed' | 'merged';
  draft: boolean;
  sha: string;
  base: string;
  labels: string[];
  /** When its repository was last pushed to, where the forge tells. */
  pushedAt?: number;
}

/** What a branch's protection asks of a pull request. */
export interface Rules {
  approvals: number;
  /** Names, in which `*` stands for any text. */
  checks: string[];
  /** Some rule about reviews, such as one on code owners, can only be judged by the forge. */
  forgeJudges: boolean;
}

/** Each reviewer's last word. Only those who may write count. */
export interface Reviews {
  approvedBy: string[];
  blockedBy: string[];
}

/** A commit status or a check run. */
export interface Check {
  name: string;
  state: 'pending' | 'passed' | 'failed' | 'skipped' | 'cancelled';
  url?: string;
  summary?: string;
  /** Set where the forge keeps its log. */
  job?: number;
  /** A later check run has the same name: a repeat of this one, or a job of another workflow. */
  superseded?: boolean;
}

export interface Status {
  state: 'pending' | 'success' | 'failure' | 'error';
  description: string;
  url?: string;
}

/** Times are in milliseconds, by the forge's clock. */
export interface Comment {
  id: number;
  /** Undefined on an issue. */
  pull?: number;
  author: string;
  body: string;
  createdAt: number;
  updatedAt: number;
}

export interface Labelling {
  id: number;
  pull: number;
  author: string;
  createdAt: number;
}

export interface Finding {
  level: 'ok' | 'warning' | 'problem';
  check: string;
  message: string;
  fix?: string;
}

/** What `diagnose` needs to know about the queue. */
export interface Intent {
  target: string;
  /** A branch like those that candidates go to. */
  candidateBranch: string;
  signs: boolean;
  makesMerges: boolean;
  readsChecks: boolean;
}

export interface Webhook {
  url: string;
  active: boolean;
  json: boolean;
  /** The events that landq could use and that it does not send. */
  lacks: string[];
}

/** One repository on a forge. Every failure is a `ForgeFault`. */
export interface Forge {
  /** An Authorization header for git over HTTP. */
  gitAuthorization(): Promise<string>;
  /** The account that landq acts as. */
  login(): Promise<string>;
  mayWrite(user: string): Promise<boolean>;

  pull(number: number): Promise<Pull | undefined>;
  openPulls(base?: string): Promise<Pull[]>;
  isProtected(branch: string): Promise<boolean>;
  rules(branch: string): Promise<Rules>;
  reviews(pull: number): Promise<Reviews>;
  /** Only asked where `Rules.forgeJudges`. */
  reviewsSuffice(pull: number): Promise<boolean>;
  retarget(pull: number, base: string): Promise<void>;
  /** Answers false where the forge cannot be told so. */
  markMerged(pull: number, commit: string): Promise<boolean>;
  close(pull: number): Promise<void>;
  /** Whether it marks a pull request as merged by itself, once its head is on its base. */
  readonly noticesMerges: boolean;

  /** Those written or edited since, on any issue or pull request. */
  commentsSince(time: number): Promise<Comment[]>;
  commentsOn(pull: number): Promise<Comment[]>;
  addComment(pull: number, body: string): Promise<number>;
  editComment(id: number, body: string): Promise<void>;
  /** How the label last came onto each open pull request that has it and has changed since. */
  labellingsSince(label: string, time: number): Promise<Labelling[]>;
  removeLabel(pull: number, label: string): Promise<void>;

  /** The latest result under each name. */
  checks(sha: string): Promise<Check[]>;
  setStatus(sha: string, status: Status): Promise<void>;
  jobLog(job: number): Promise<string>;
  /** The unfinished runs of the forge's own CI on a branch, where they can be cancelled. */
  activeRuns(branch: string): Promise<number[]>;
  cancelRun(run: number): Promise<void>;

  /** Checks landq's rights and the repository's settings. */
  diagnose(intent: Intent): Promise<Finding[]>;
  /** Undefined where landq may not see them. */
  webhooks(): Promise<Webhook[] | undefined>;
}
