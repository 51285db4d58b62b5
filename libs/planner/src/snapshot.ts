import type { Scopes, ScopeSet } from './scopes';

/** All that the planner knows about one queue at one moment. Batches and builds are identified by number. */
export interface Snapshot {
  nowSec: number;
  budget: number;
  maxChangesPerBuild: number;
  /** A paused queue keeps building and rejecting, but lands nothing. */
  paused: boolean;
  target: Target;
  /** The batches in flight, in the order of their numbers. */
  batches: readonly Batch[];
  /** The line's builds that hold a slot, and every finished one that the planner has not retired, oldest first. */
  builds: readonly Build[];
  /** The tries that have not ended, oldest first. */
  tries?: readonly Try[];
}

/** Changes that are built and not landed. They get only the slots that the line does not want. */
export interface Try {
  id: number;
  /** The build that holds a slot for it, if there is one. */
  build?: Pick<Build, 'id' | 'status'>;
}

export interface Target {
  /** The version of the latest move. New builds start from here. */
  version: number;
  /** Every move after the oldest `baseVersion` among the builds, oldest first. */
  moves: readonly Move[];
  /** The scopes in which the tip is known to pass, from a landing or from a build of the target alone. */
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
  /** A higher priority goes first, and 0 is normal. */
  priority: number;
  /** Its place in the line, if priority has moved it. Otherwise its place is its `id`. */
  place?: number;
  arrivedSec: number;
  /** How long its build is expected to take. */
  estimateSec: number;
  /** No build of its scopes has passed yet, so `estimateSec` may be far off. */
  estimateIsGuess?: boolean;
  /** It changes how scopes are found, so a build without it cannot say which scopes another batch affects. */
  redrawsScopes?: boolean;
  /** The chance that its own build passes, before any of its builds has shown anything. */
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
  /** A build that holds it gets no secrets, and so cannot judge a batch that is trusted. */
  untrusted?: boolean;
}

/** How the remote has answered the pushes of one batch alone. */
export interface Refusals {
  /** How many it has refused since it last accepted any push. */
  inARow: number;
  /** It had refused this batch before it accepted that push. */
  isSecondTry: boolean;
}

/** What a build is made of. */
export interface Path {
  /** The batches applied to the target, in order, with the head last. It is empty for a target check. */
  batches: readonly number[];
  /** How many of the last batches lie in `base..head`. This is at most `maxChangesPerBuild`. */
  vouches: number;
  /** The scopes that the build tests. */
  covers: Scopes;
}

/**
 * What part a build plays until it is retired. An `accused` build failed on a path that came true, on a green target.
 * A `second-try` builds the batch of such a failure again, alone.
 */
export type Standing = 'open' | 'accused' | 'second-try';

/** A build to start. */
export interface Start extends Path {
  standing: Standing;
}

export interface Build extends Start {
  id: number;
  /** The version of the target that the build started from. */
  baseVersion: number;
  /** A `stopping` build was cancelled and still holds its slot. One that timed out, or kept giving no verdict, is `failed`. */
  status: 'running' | 'stopping' | 'passed' | 'failed' | 'conflict';
  /** If the status is `conflict`, this is the batch that would not apply on those before it in `batches`. */
  conflictBatch?: number;
  startedSec: number;
  /** It is infinite until the build has ended. */
  endedSec: number;
  /** It reused an earlier pass, or ran without secrets, so its pass does not show that CI works. */
  saysNothingOfCi?: boolean;
  /** One of its batches has just moved ahead of another, so its result would be put down to the wrong one. */
  outOfOrder?: boolean;
}

export interface Rejection {
  batch: number;
  /** Its conflict or its second failure. There is none if the remote refuses its push. */
  build?: number;
}

export interface Decisions {
  /** New places in the line, which later snapshots must show. */
  advance: { batch: number; place: number }[];
  /** The batches of one push, in order. It is empty while the queue is paused or a landing is open. */
  land: number[];
  reject: Rejection[];
  /** The failed builds that later snapshots must show as `accused`. */
  accuse: number[];
  /** The running builds to stop. Their slots are not free until a later snapshot leaves them out. */
  cancel: number[];
  start: Start[];
  /** The tries that get a slot. */
  startTries: number[];
  /** The finished builds that can never matter again. Later snapshots and the landing gate leave them out. */
  retire: number[];
  /** When to plan again if nothing else happens, since a build may be overdue by then, or a red target due for a check. */
  replanAtSec?: number;
}

/** What one batch waits on. */
export type Wait =
  | { on: 'landing' }
  /** It is ready to land, but the queue is paused (`resume`) or another landing is open (`runway`). */
  | { on: 'resume' | 'runway' }
  /** `try` holds a slot that it must give back. */
  | { on: 'slot'; try?: number }
  | { on: 'build'; build: number }
  /** Its verdict depends on whether `batch` lands. They share `scope`, and `own` is its own result so far. */
  | { on: 'dependency'; batch: number; scope: string; own: 'passed' | 'failed' | 'conflict' | 'unbuilt' }
  /** It is not built until `batch`, which is untrusted, has landed or left. */
  | { on: 'untrusted'; batch: number }
  /** It failed, and another build must show whether the target or CI is at fault. */
  | { on: 'target-check' }
  /** It failed, CI has worked since, and it is built once more. There is no `build` while that waits for a slot. */
  | { on: 'second-try'; build?: number }
  /** The remote refused its push, and is offered another batch first. */
  | { on: 'other-push' }
  /** It failed, and so did `build`, a build of the target alone. */
  | { on: 'red-target'; build: number };

export interface Outlook {
  wait: Wait;
  /** The seconds from now until it is expected to land. It is absent if nobody can tell, as behind an overdue build. */
  landsInSec?: number;
  /** `landsInSec` rests on an estimate that is a guess. */
  isGuess?: boolean;
}

/** What recent verdicts say about one scope. */
export interface ScopeHistory {
  scope: string;
  /** The moving average of the share of batches that passed their own build. */
  passRate: number;
  /** How many verdicts have gone into `passRate`. */
  judged: number;
}
