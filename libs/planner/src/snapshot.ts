import type { JobRule } from './matrix';
import type { Scopes, ScopeSet } from './scopes';

/** All that the planner knows about one queue at one moment. Batches and jobs are identified by number. */
export interface Snapshot {
  nowSec: number;
  /** How many jobs may run at once. */
  budget: number;
  /** The config's `jobs`. Without them, a build is one job. */
  rules?: readonly JobRule[];
  history?: JobEstimates;
  maxChangesPerBuild: number;
  /** A paused queue keeps building and rejecting, but lands nothing. */
  paused: boolean;
  target: Target;
  /** The batches in flight, in the order of their numbers. */
  batches: readonly Batch[];
  /** The line's jobs that have not ended, and every other that the planner has not retired, oldest first. */
  jobs: readonly Job[];
  /** The tries that have not ended, in the order in which they get slots. */
  tries?: readonly Try[];
}

/** Changes that are built and not landed. They get only the slots that the line does not want. */
export interface Try {
  id: number;
  /** The jobs of its build that hold a slot, or could start in one. It is absent until it has a build. */
  jobs?: Pick<Job, 'id' | 'status'>[];
}

export interface Target {
  /** The version of the latest move. New jobs start from here. */
  version: number;
  /** Every move after the oldest `baseVersion` among the jobs, oldest first. */
  moves: readonly Move[];
  /** Where the tip is known to pass, from a landing or from a target check. It is in the terms of `Job.covers`. */
  green: ScopeSet;
}

/** One change of the target's tip. It is the landing of a batch, or a direct push, which has no `batch`. */
export interface Move {
  version: number;
  batch?: number;
  scopes: Scopes;
  /** Before this landing, the target was known to be green in its scopes. */
  onGreen?: boolean;
}

export interface Batch {
  id: number;
  scopes: Scopes;
  /** If it affects every scope: the names of those that it knows of. */
  listed?: Scopes;
  /** It affects every scope. The planner sets this where `scopes` no longer shows it. */
  isWide?: boolean;
  /** A higher priority goes first, and 0 is normal. */
  priority: number;
  /** Its place in the line, if priority has moved it or it came late. Otherwise its place is its `id`. */
  place?: number;
  arrivedSec: number;
  /** How long its build is expected to take. With `rules`, the planner works that out from `history`. */
  estimateSec: number;
  /** No build of its scopes has passed yet, so `estimateSec` may be far off. */
  estimateIsGuess?: boolean;
  /** It changes how scopes are found, so a job without it cannot say which scopes another batch affects. */
  redrawsScopes?: boolean;
  /** The chance that its own build passes, before any of its jobs has shown anything. */
  passRate: number;
  /** The earlier batches that it was written on. It lands after them, and its scopes include theirs. */
  requires: readonly number[];
  /** Whether it is part of the open landing. It then needs no verdict, and paths assume that it lands. */
  landing: boolean;
  /** Whether it must land in a push of its own, because the remote refused a push that contained it. */
  alone: boolean;
  refusals?: Refusals;
  /** A freeze holds it, or a batch that it was written on. It is built and judged as usual, but does not land. */
  frozen?: boolean;
  /** A job that holds it gets no secrets, and so cannot judge a batch that is trusted. */
  untrusted?: boolean;
}

/** How the remote has answered the pushes of one batch alone. */
export interface Refusals {
  /** How many it has refused since it last accepted any push. */
  inARow: number;
  /** It had refused this batch before it accepted that push. */
  isSecondTry: boolean;
}

export interface Path {
  /** The batches applied to the target, in order, with the head last. It is empty for a target check. */
  batches: readonly number[];
  /** How many of the last batches lie in `base..head`. This is at most `maxChangesPerBuild`. */
  vouches: number;
}

/** What a job tests. Its path has only those batches of its build that change what it reads. */
export interface Content extends Path {
  /** The scopes that it tests. With `rules`, this is its key, followed by those of any jobs that it stands in for. */
  covers: Scopes;
}

/**
 * What part a job plays until it is retired. An `accused` job failed on a path that came true, on a green target.
 * A `second-try` tests the batch of such a failure again, alone.
 */
export type Standing = 'open' | 'accused' | 'second-try';

/** A build to start. */
export interface Start extends Path {
  standing: Standing;
  /** Its new jobs. One that gets no slot now is `waiting` in later snapshots. */
  jobs: (Content & { hasSlot: boolean })[];
  /** The jobs of earlier builds that test the rest of it. They may still be running. */
  reuses: number[];
}

export interface Job extends Content {
  standing: Standing;
  id: number;
  /** The version of the target that the job started from. */
  baseVersion: number;
  /** A `stopping` job was cancelled and still holds its slot. One that timed out, or kept giving no verdict, is `failed`. */
  status: 'waiting' | 'running' | 'stopping' | 'passed' | 'failed' | 'conflict';
  /** If the status is `conflict`, this is the batch that would not apply on those before it in `batches`. */
  conflictBatch?: number;
  /** It is the present time while the job is `waiting`. */
  startedSec: number;
  /** It is infinite until the job has ended. */
  endedSec: number;
  /** It reused an earlier pass, or ran without secrets, so its pass does not show that CI works. */
  saysNothingOfCi?: boolean;
  /** One of its batches has just moved ahead of another, so its result would be put down to the wrong one. */
  outOfOrder?: boolean;
}

export interface Rejection {
  batch: number;
  /** Its conflict or its second failure. There is none if the remote refuses its push. */
  job?: number;
}

export interface Decisions {
  /** New places in the line, which later snapshots must show. */
  advance: { batch: number; place: number }[];
  /** The batches of one push, in order. It is empty while the queue is paused or a landing is open. */
  land: number[];
  reject: Rejection[];
  /** The failed jobs that later snapshots must show as `accused`. */
  accuse: number[];
  /** The waiting and running jobs to stop. Their slots are not free until a later snapshot leaves them out. */
  cancel: number[];
  start: Start[];
  /** The waiting jobs that get a slot. */
  release: number[];
  /** The tries that get a build. */
  startTries: number[];
  /** The finished jobs that can never matter again. Later snapshots and the landing gate leave them out. */
  retire: number[];
  /** When to plan again if nothing else happens, since a job may be overdue by then, or a red target due for a check. */
  replanAtSec?: number;
}

/** What one batch waits on. */
export type Wait =
  | { on: 'landing' }
  /** It is ready to land, but the queue is paused (`resume`) or another landing is open (`runway`). */
  | { on: 'resume' | 'runway' }
  /** `try` holds a slot that it must give back. */
  | { on: 'slot'; try?: number }
  | { on: 'job'; job: number }
  /** Its verdict depends on whether `batch` lands. Both affect `scope`, or what the job of that name reads. */
  | {
      on: 'dependency';
      batch: number;
      scope: string;
      job?: string;
      own: 'passed' | 'failed' | 'conflict' | 'unbuilt';
    }
  /** It is not built until `batch`, which is untrusted, has landed or left. */
  | { on: 'untrusted'; batch: number }
  /** It failed, and another job must show whether the target or CI is at fault. */
  | { on: 'target-check' }
  /** It failed, CI has worked since, and it is built once more. There is no `job` while that waits for a slot. */
  | { on: 'second-try'; job?: number }
  /** The remote refused its push, and is offered another batch first. */
  | { on: 'other-push' }
  /** It failed, and so did `job`, a job of the target alone. */
  | { on: 'red-target'; job: number };

export interface Outlook {
  wait: Wait;
  /** The seconds from now until it is expected to land. It is absent if nobody can tell, as behind an overdue job. */
  landsInSec?: number;
  /** `landsInSec` rests on an estimate that is a guess. */
  isGuess?: boolean;
}

export interface JobEstimate {
  sec: number;
  /** The share of its runs that fail. */
  failRate: number;
  /** It has never passed, so `sec` may be far off. */
  isGuess: boolean;
}

export interface JobEstimates {
  estimate(key: string): JobEstimate;
}

/** What recent verdicts say about one scope. */
export interface ScopeHistory {
  scope: string;
  /** The moving average of the share of batches that passed their own build. */
  passRate: number;
  /** How many verdicts have gone into `passRate`. */
  judged: number;
}
