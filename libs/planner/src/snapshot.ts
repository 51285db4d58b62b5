import type { Scopes, ScopeSet } from './scopes';

/** All that the planner knows about one queue at one moment. Batches and builds go by their numbers. */
export interface Snapshot {
  nowSec: number;
  budget: number;
  maxChangesPerBuild: number;
  /** Paused, a queue keeps building and rejecting, and lands nothing. */
  paused: boolean;
  target: Target;
  /** The batches in flight, in the order of their numbers. */
  batches: readonly Batch[];
  /** Every build that holds a slot, and every finished one that the planner has not retired. Oldest first. */
  builds: readonly Build[];
}

export interface Target {
  /** The version of the latest move. New builds start from here. */
  version: number;
  /** Every move after the oldest `baseVersion` among the builds, oldest first. */
  moves: readonly Move[];
  /** The scopes in which a landing or a passed build of the bare tip vouches for the tip. */
  green: ScopeSet;
}

/** One step of the target: a batch that landed, or a direct push, which has no `batch`. */
export interface Move {
  version: number;
  batch?: number;
  scopes: Scopes;
}

export interface Batch {
  id: number;
  scopes: Scopes;
  /** Higher goes first; 0 is normal. */
  priority: number;
  /** Where it stands in the line, if priority has moved it. The others stand at their numbers. */
  place?: number;
  arrivedSec: number;
  estimateSec: number;
  /** The chance that its own build passes, before any evidence. */
  passRate: number;
  /** Earlier batches whose commits it was written on. It lands after them, and its scopes include theirs. */
  requires: readonly number[];
  /** It is part of the open landing: no verdict is due, and paths may count on it. */
  landing: boolean;
  /** The remote refused a push that held it, so it lands in a push of its own. */
  alone: boolean;
}

/** What a build is made of. */
export interface Path {
  /** The batches applied to the target, in order; the last is the head. None: a build of the bare tip. */
  batches: readonly number[];
  /** How many of the last batches lie in `base..head`. At most `maxChangesPerBuild`. */
  vouches: number;
  covers: Scopes;
}

export interface Build extends Path {
  id: number;
  baseVersion: number;
  /** `stopping` was cancelled and still holds its slot. A timeout is `failed`. */
  status: 'running' | 'stopping' | 'passed' | 'failed' | 'conflict';
  /** With `conflict`: the batch that would not apply on those before it in `batches`. */
  conflictBatch?: number;
  startedSec: number;
}

export interface Decisions {
  /** New places in the line, which later snapshots must show. */
  advance: { batch: number; place: number }[];
  /** One push, in order. Empty while paused, or while a landing is open. */
  land: number[];
  /** Each with the failed or conflicting build whose path came true. */
  reject: { batch: number; build: number }[];
  /** Running builds to stop. Their slots are not free until a later snapshot shows them gone. */
  cancel: number[];
  start: Path[];
  /** Finished builds that can never matter again. Later snapshots, and the landing gate, leave them out. */
  retire: number[];
}

/** What one batch waits on. */
export type Wait =
  | { on: 'landing' }
  /** It is ready, and the queue is paused or another landing is open. */
  | { on: 'resume' | 'runway' }
  | { on: 'slot' }
  | { on: 'build'; build: number }
  /** Its result depends on whether `batch` lands. `scope` is one that they share. */
  | { on: 'dependency'; batch: number; scope: string; own: 'passed' | 'failed' | 'conflict' | 'unbuilt' }
  /** It failed, and nothing vouches for the tip yet. */
  | { on: 'target-check' }
  | { on: 'red-target'; build: number };

export interface Outlook {
  wait: Wait;
  /** Seconds from now until it is expected to land; absent where that takes a person. */
  landsInSec?: number;
}

/** What recent builds say about one scope. */
export interface ScopeHistory {
  scope: string;
  /** Moving average of the passed builds' lengths. */
  meanSec: number;
  timed: number;
  /** Moving average of how many batches passed their own build. */
  passRate: number;
  judged: number;
}
