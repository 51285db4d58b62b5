import type { JobConfig, QueueConfig } from '@landq/config';
import type { Database, Sql } from '@landq/database';
import type { Forge } from '@landq/forges';
import type { Clone, Remote, Signer } from '@landq/git';
import type { JobSpec } from '@landq/planner';
import type { Checkouts, Setups, WorkspaceHost } from '@landq/sandbox';
import {
  type BuildKind,
  findSameJob,
  type JobIdentity,
  type JobRow,
  type Key,
  type LockedQueue,
  withQueueLock,
} from '@landq/storage';
import type { TestOutcome } from './tests/outcome';
import { recordTests } from './tests/record';

/** The parts of a queue's context that runners use. */
export interface JobContext {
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

export interface JobResult extends Partial<Pick<JobRow, 'url' | 'settings' | 'reusedFrom' | 'batches'>> {
  status: 'passed' | 'failed' | 'timed-out' | 'conflict' | 'cancelled' | 'lost';
  detail?: string;
  /** When it was found, if that was before the job. A pass ages from then. */
  endedAt?: number;
  /** It is `lost` for a cause that users should hear of, such as silent CI or a full disk. */
  noVerdict?: boolean;
  /** It failed in a way that may not be the commit's doing: it was killed, ran out of disk, or was skipped. */
  doubt?: 'outside-cause' | 'skipped';
  tests?: TestOutcome;
  /** Its failure may be a flake, so it does not count, and the same content is run again. */
  runAgain?: boolean;
}

/** Who wants a queue's jobs of one kind, and acts on their results: the line and its tries, or stovepipe. */
export interface JobOwner {
  kind: BuildKind;
  queueContext: JobContext;
  /** The jobs of the `build` or `verify` section. */
  configs: JobConfig[];
  /** The name of the target branch. */
  targetBranch(): Promise<string>;
  /** Puts the commits that a job tests in this worker's clone, unless they have left the remote. */
  fetchCommits(job: JobRow): Promise<unknown>;
  /** Does any slow work that must come before a result is recorded. The queue is not locked yet. */
  beforeEnd?(result: JobResult): Promise<void>;
  /** Records the result of a job that has not ended, and acts on it. */
  end(locked: LockedQueue, job: JobRow, result: JobResult): Promise<void>;
  /** How many requests wait for this job's result. */
  countWaiting(db: Sql, job: JobRow): Promise<number>;
  /** CI has reported that it is working on the job. */
  noteProgress?(locked: LockedQueue, job: JobRow): Promise<void>;
}

/** What an owner says of a build whose jobs are about to start. Its commits are in the clone. */
export interface ReadyBuild {
  /** What CI knows the build by: `LANDQ_BUILD`, and the end of its branch's name. */
  buildName: string;
  headSha: string;
  /** Null if everything is to be tested, with nothing to compare with. */
  baseSha: string | null;
  /** The target's commit that `headSha` was made on. It equals `headSha` for a build of the target itself. */
  targetSha: string;
  /** Outside CI expects a branch for this build, rather than looking for it in the API. */
  announcedByBranch: boolean;
  /** It is run to learn whose fault a failure is. */
  confirmsFailure: boolean;
  /** Whether `headSha` holds a fork's code that has not landed. */
  hasForksCode(): Promise<boolean>;
  /** The pull request of the repository itself that is all that the build adds to the target, if there is one. */
  solePull?(): Promise<{ number: number; sha: string } | undefined>;
  /** Whether the forge may hold checks on `headSha` that must not count for this build. */
  mayHaveOtherChecks(): Promise<boolean>;
}

/** A queued job, as its runner gets it. */
export interface ReadyJob extends Omit<JobRow, keyof ReadyBuild>, ReadyBuild {
  ci: JobConfig;
  /** What it is told to test. */
  scopes: readonly string[];
}

export const jobId = ({ queue, n }: Key): string => `${queue}/job/${n}`;

/** A stored job in the planner's terms. A build that is one job has no name. */
export const specOfJob = ({ name, scope, shard }: Pick<JobRow, 'name' | 'scope' | 'shard'>): JobSpec => ({
  name: name ?? '',
  scope: scope ?? undefined,
  shard: shard ?? undefined,
});

export const withOwnerLock = <T>(
  { queueContext }: JobOwner,
  work: (locked: LockedQueue) => Promise<T>,
): Promise<T> => withQueueLock(queueContext.db, queueContext.queue, work);

/** Gives a result to the job's owner. The first result stands. */
export async function finishJob(owner: JobOwner, identity: JobIdentity, result: JobResult): Promise<void> {
  await owner.beforeEnd?.(result);
  await withOwnerLock(owner, async (locked) => {
    const job = await findSameJob(locked.tx, identity);
    if (!job || job.endedAt !== null) return;
    if (result.tests && job.status !== 'stopping')
      await recordTests(locked, owner, job, result.status === 'passed', result.tests);
    await owner.end(locked, job, result);
  });
}
