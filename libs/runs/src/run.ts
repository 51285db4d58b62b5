import type { CiConfig, QueueConfig } from '@landq/config';
import type { Database, Sql } from '@landq/database';
import type { Forge } from '@landq/forges';
import type { Clone, Remote, Signer } from '@landq/git';
import {
  type LockedQueue,
  type RunKey,
  type RunKind,
  type RunValues,
  statusOfRun,
  withQueueLock,
} from '@landq/storage';
import type { Checkouts, Setups, WorkspaceHost } from '@landq/sandbox';
import type { TestOutcome } from './tests/outcome';
import { recordTests } from './tests/record';

/** The parts of a queue's context that runners use. */
export interface RunContext {
  queue: string;
  config: QueueConfig;
  db: Database;
  clone: Clone;
  remote: Remote;
  workspaces: WorkspaceHost;
  checkouts: Checkouts;
  setups: Setups;
  signer?: Signer;
  /** It throws for a queue that has no forge. */
  forge(): Promise<Forge>;
}

export interface RunResult {
  status: 'passed' | 'failed' | 'timed-out' | 'cancelled' | 'lost';
  detail?: string;
  url?: string | null;
  /** It is `lost` for a cause that users should hear of, such as silent CI or a full disk. */
  noVerdict?: boolean;
  /** It failed in a way that may not be the commit's doing: it was killed, ran out of disk, or was skipped. */
  doubt?: 'outside-cause' | 'skipped';
  tests?: TestOutcome;
  /** Its failure may be a flake, so it does not count, and the same content is run again. */
  runAgain?: boolean;
}

/** The earlier runs of one run's content. */
export interface RunHistory {
  /** How many of the last failures were repeated as flakes on the way to this run. */
  flakes: number;
  /** Those that have failed since that content last passed, oldest first. */
  failures: RunValues[];
}

/** `sameContent` has the runs of the same content as `run`, oldest first. */
export function historyAmong(run: RunValues, sameContent: (RunValues & { status: string })[]): RunHistory {
  const earlier = sameContent.filter(({ n, settings }) => n < run.n && settings === run.settings);
  const sincePass = earlier.slice(earlier.findLastIndex(({ status }) => status === 'passed') + 1);
  return { flakes: run.repeats.flake ?? 0, failures: sincePass.filter(({ status }) => status === 'failed') };
}

/** Who wants a queue's runs of one kind, and acts on their results: the line for builds, stovepipe for validations. */
export interface RunOwner {
  kind: RunKind;
  queueContext: RunContext;
  /** The `build` or `verify` section of the config. */
  ci: CiConfig;
  /** The hash of the settings that a result depends on. */
  settings: string;
  /** The name of the target branch. */
  targetBranch(): Promise<string>;
  /** Does any slow work that must come before a result is recorded. The queue is not locked yet. */
  beforeEnd?(result: RunResult): Promise<void>;
  /** Records a result and frees the run's slot, unless the run has ended. */
  end(locked: LockedQueue, n: number, result: RunResult): Promise<void>;
  historyOf(db: Sql, n: number): Promise<RunHistory>;
  /** How many requests wait for this run's result. */
  countWaiting(db: Sql, n: number): Promise<number>;
  /** CI has reported that it is working on the run. */
  noteProgress(locked: LockedQueue, n: number, url: string | undefined): Promise<void>;
  /** The runs whose branches can be deleted from the remote. */
  listSpentBranches(): Promise<{ n: number; ref: string | null }[]>;
}

/** What a runner may store about a run while it starts it. */
export type StartChanges = Partial<Pick<RunValues, 'owner' | 'ref' | 'refOnRemote' | 'deadline'>> & {
  status?: 'running';
  /** Set if CI gets other commits, with the same content, in place of the job's. */
  headSha?: string;
  baseSha?: string;
};

/** A queued run, as its owner hands it to a runner. Its commits are in the clone. */
export interface RunJob {
  n: number;
  /** What CI knows it by: `LANDQ_BUILD`, and the end of its branch's name. */
  name: string;
  headSha: string;
  /** Null if everything is to be tested, with nothing to compare with. */
  baseSha: string | null;
  /** The target's commit that `headSha` was made on. It equals `headSha` for a run on the target itself. */
  targetSha: string;
  scopes: string[];
  createdAt: number;
  /** Outside CI expects a branch for this run, rather than looking for it in the API. */
  announcedByBranch: boolean;
  /** Whether `headSha` holds a fork's code that has not landed. */
  hasForksCode(): Promise<boolean>;
  /** Whether the forge may hold checks on `headSha` that must not count for this run. */
  mayHaveOtherChecks(): Promise<boolean>;
  /** Stores what the run tests, along with `changes`. Returns false and stores nothing if it is no longer queued. */
  updateIfQueued(locked: LockedQueue, changes: StartChanges): Promise<boolean>;
}

export const runKey = ({ kind, queueContext }: RunOwner, n: number): RunKey => ({
  kind,
  queue: queueContext.queue,
  n,
});

export const runId = ({ queue, kind, n }: RunKey): string => `${queue}/${kind}/${n}`;

export const withOwnerLock = <T>(
  { queueContext }: RunOwner,
  work: (locked: LockedQueue) => Promise<T>,
): Promise<T> => withQueueLock(queueContext.db, queueContext.queue, work);

/** Identifies a run. After a restore from a backup, its number alone may stand for another one. */
export type RunIdentity = Pick<RunValues, 'n' | 'createdAt'>;

/** Gives a result to the run's owner. The first result stands. */
export async function endRun(
  owner: RunOwner,
  { n, createdAt }: RunIdentity,
  result: RunResult,
): Promise<void> {
  await owner.beforeEnd?.(result);
  await withOwnerLock(owner, async (locked) => {
    const status = await statusOfRun(locked.tx, runKey(owner, n), createdAt);
    if (result.tests && (status === 'running' || status === 'queued'))
      await recordTests(locked, owner, { n, passed: result.status === 'passed' }, result.tests);
    if (status) await owner.end(locked, n, result);
  });
}
