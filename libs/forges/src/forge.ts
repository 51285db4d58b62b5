import type { Strategy } from '@landq/contracts';
import type { Pull } from './pull';
import type { RequiredCheck, Rules } from './rules';

export type { Pull };

/** A pull request that has changed lately. */
export type PullChange = Pick<Pull, 'number' | 'labels' | 'updatedAt'> & { isOpen: boolean };

export interface NewPull {
  head: string;
  base: string;
  title: string;
  body: string;
}

/** What a pull request was before it was retargeted or force-pushed. Each list is oldest first. */
export interface PullPast {
  bases: string[];
  heads: string[];
}

/** The reviewers, grouped by their latest review. Only those who may write to the repository count. */
export interface Reviews {
  approvedBy: string[];
  blockedBy: string[];
}

/** A review that asks for changes, with its comments on lines. */
export interface ChangeRequest {
  id: number;
  author: string;
  body: string;
  comments: { path: string; line?: number; body: string }[];
}

/** A commit status or a check run. */
export interface Check {
  name: string;
  state: 'pending' | 'passed' | 'failed' | 'skipped' | 'cancelled';
  url?: string;
  summary?: string;
  /** The ID to pass to `jobLog`, if the forge keeps the check's log. */
  job?: number;
  /** The group that it was reported in, which for the forge's own CI is one workflow run. */
  suite?: number;
  /** When it ended, by the forge's clock. */
  endedAt?: number;
  /** One App must report it, and landq cannot tell whether the App that did is that one. */
  isUnverified?: boolean;
}

/** A run of the forge's own CI. */
export interface WorkflowRun {
  id: number;
  suite?: number;
  /** What started it, such as `push`. */
  event: string;
  /** It counts from 1, and rises with each rerun. */
  attempt: number;
  isActive: boolean;
}

export interface Status {
  state: 'pending' | 'success' | 'failure' | 'error';
  description: string;
  url?: string;
}

/** A comment on an issue or pull request. Its times are in milliseconds, by the forge's clock. */
export interface Comment {
  id: number;
  /** The number of the pull request. It is undefined for a comment on an issue. */
  pull?: number;
  author: string;
  body: string;
  createdAt: number;
  updatedAt: number;
}

/** The event of someone adding a label to a pull request. */
export interface Labelling {
  id: number;
  pull: number;
  author: string;
  createdAt: number;
}

/** When a command was given: its comment, review or label event, and its time by the forge's clock. */
export interface Moment {
  kind: 'comment' | 'review' | 'label';
  id: number;
  createdAt: number;
}

/** Who git pushes as, where that is not landq's own account. It is empty if landq cannot find out. */
export interface Pusher {
  account?: string;
  isDeployKey?: boolean;
}

/** One line of the report of `landq doctor`. */
export interface Finding {
  level: 'ok' | 'warning' | 'problem';
  check: string;
  message: string;
  fix?: string;
}

/** What `diagnose` needs to know about the queue. */
export interface Intent {
  target: string;
  /** An example of the branch names that candidates are pushed to. */
  candidateBranch: string;
  strategy: Strategy;
  /** The address in landq's commits. */
  committer: string;
  pusher?: Pusher;
  readsChecks: boolean;
  /** Some of the checks that it waits for are named by a pattern. */
  hasPatterns: boolean;
  /** The checks that a build runs on the very commit that is then pushed. */
  checksOfPushes: string[];
  takesWebhooks: boolean;
}

export interface Webhook {
  url: string;
  active: boolean;
  json: boolean;
  /** The events that landq could use but that this webhook does not send. */
  lacks: string[];
}

export type Undo = () => Promise<unknown>;

/** What `landq rehearse` does in the place of people and CI. A queue never calls these. */
export interface Scratch {
  /** Makes a label, and adds it to a pull request. */
  addLabel(pull: number, name: string): Promise<Undo>;
  /** Protects a branch so that it needs a check, and lets landq push. It returns nothing if landq may not do that. */
  requireCheck(branch: string, check: string): Promise<Undo | undefined>;
  passCheck(sha: string, check: string): Promise<unknown>;
  /** Only GitHub has one. */
  mergeStateOf?(pull: Pull): Promise<string>;
}

/** One repository on a forge. Every failure is a `ForgeFault`. */
export interface Forge {
  /** Returns the value of an Authorization header for git over HTTP. */
  gitAuthorization(): Promise<string>;
  /** Returns the name of the account that landq acts as. */
  login(): Promise<string>;
  /** It is true for each of `trustedBots` too. */
  mayWrite(user: string): Promise<boolean>;
  /** How many calls the rate limit still allows, as the forge last reported. */
  callsLeft(): number | undefined;
  /** Whether the limit on writes leaves room for those that only show progress. */
  hasSpareWrites(): boolean;

  pull(number: number): Promise<Pull | undefined>;
  /** Reads many pull requests in as few calls as the forge allows. The result may be a moment out of date. */
  pulls(numbers: number[]): Promise<Map<number, Pull | undefined>>;
  pullsChangedSince(time: number): Promise<PullChange[]>;
  pastOf(pull: number): Promise<PullPast>;
  /** It is also true if landq cannot rule that out. */
  wasPushedAfter(pull: Pull, moment: Moment): Promise<boolean>;
  /**
   * Who has pushed to a fork's pull request since its head was `since`, or else ever. It returns nothing if the forge
   * does not show who made the present head.
   */
  pushersOf(pull: Pull, since?: string): Promise<string[] | undefined>;
  openPulls(base?: string): Promise<Pull[]>;
  isProtected(branch: string): Promise<boolean>;
  rules(branch: string): Promise<Rules>;
  reviews(pull: number): Promise<Reviews>;
  /** The texts of the submitted reviews. */
  reviewTexts(pull: number): Promise<Comment[]>;
  /** The reviews that ask for changes, by those whose latest review still does. */
  changeRequests(pull: number): Promise<ChangeRequest[]>;
  /** Returns the new pull request's number. */
  openPull(pull: NewPull): Promise<number>;
  retarget(pull: number, base: string): Promise<void>;
  /** Marks a pull request as merged. It returns false if the forge does not allow that. */
  markMerged(pull: number, commit: string): Promise<boolean>;
  close(pull: number): Promise<void>;
  /** It does nothing if the number is a pull request's. */
  closeIssue(issue: number): Promise<void>;
  /** Whether the forge applies required checks to a commit that is pushed straight to a protected branch. */
  readonly checksPushedCommits: boolean;
  /** Whether the forge marks a pull request as merged by itself, once its head commit is on its base branch. */
  readonly noticesMerges: boolean;

  /** Returns the comments on any issue or pull request that were written or edited since `time`. */
  commentsSince(time: number): Promise<Comment[]>;
  commentsOn(pull: number): Promise<Comment[]>;
  addComment(pull: number, body: string): Promise<number>;
  editComment(id: number, body: string): Promise<void>;
  /** Returns the event that last added the label. */
  lastLabelling(pull: number, label: string): Promise<Labelling | undefined>;
  removeLabel(pull: number, label: string): Promise<void>;

  /** Returns the latest result of each check on a commit. One that `required` ties to an App counts only from that App. */
  checks(sha: string, required?: RequiredCheck[]): Promise<Check[]>;
  setStatus(sha: string, status: Status): Promise<void>;
  jobLog(job: number): Promise<string>;
  /** Whether the forge trusts the commit's signature. */
  isVerified(sha: string): Promise<boolean>;
  /**
   * Returns the runs of the forge's own CI on a branch or a commit, or none if the forge does not list runs.
   * It returns nothing if landq may not read them.
   */
  workflowRuns(on: { branch: string } | { sha: string }): Promise<WorkflowRun[] | undefined>;
  cancelRun(run: number): Promise<void>;
  /** Reruns the failed jobs of a run that has ended, and the jobs that need them. */
  rerunFailedJobs(run: number): Promise<void>;

  /** Checks landq's permissions and the repository's settings. */
  diagnose(intent: Intent): Promise<Finding[]>;
  /** Returns the repository's webhooks, or undefined if landq may not read them. */
  webhooks(): Promise<Webhook[] | undefined>;
  readonly scratch: Scratch;
}
