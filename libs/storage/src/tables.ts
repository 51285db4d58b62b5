import { createHash } from 'node:crypto';
import type { QueueConfig } from '@landq/config';
import type {
  BatchState,
  BuildStatus,
  Ending,
  HistoryEntry,
  LandingResult,
  LandingState,
  PullView,
  QueueEventData,
  RequestStatus,
  Strategy,
} from '@landq/contracts';
import { table } from '@landq/database';
import type { Recipe } from '@landq/git';
import type { ScopeHistory, ScopeSet } from '@landq/planner';

export * from './forge-tables';

/** A fixed-length key for a value that is too long to index. */
export const hashOf = (value: unknown): string =>
  createHash('sha1').update(JSON.stringify(value)).digest('hex');

export interface QueueRow {
  name: string;
  paused: boolean;
  pauseReason: string | null;
  /** Stored so that replicas agree, where the config names no target. */
  defaultBranch: string | null;
  /** The target as last seen, and the number of the move that took it there. */
  tip: string | null;
  version: number;
  green: ScopeSet;
  configHash: string | null;
  /** The build settings that `green` was earned under. */
  settings: string | null;
  openLanding: number | null;
  inFlight: number;
  lastRequest: number;
  lastBuild: number;
  lastLanding: number;
  lastEvent: number;
  /** Tells apart the occasions of a cause that can recur, such as a pause. */
  lastOccasion: number;
  /** When a request last ended or a build last gave a result, or the queue last stopped being empty. */
  progressAt: number;
}
export const queues = table<QueueRow>('queues', { key: ['name'], json: ['green'], flags: ['paused'] });

export interface PinnedChange {
  /** As the submitter wrote it. */
  ref: string;
  /** The remote's ref that must still stand at `sha` when it lands. Null for a bare commit. */
  fullRef: string | null;
  sha: string;
  /** `baseSha` is where its base stood, if that was not the target. */
  pull?: PullView & { base: string; baseSha?: string };
}

export interface RequestRow {
  queue: string;
  n: number;
  status: RequestStatus;
  changes: PinnedChange[];
  strategy: Strategy;
  priority: number;
  keyHash: string | null;
  shasHash: string;
  /** Where the target stood when the changes were pinned. */
  tipSeen: string;
  metadata: Record<string, unknown> | null;
  agentId: string | null;
  history: HistoryEntry[];
  scopes: string[] | null;
  scopeNote: string | null;
  /** What its pull requests still need before it may have a place in the line. */
  hold?: string | null;
  /** A request beneath it that has no place in the line yet. */
  heldBy?: number | null;
  ending: Ending | null;
  /** A verdict that came during its push, and holds only if the push does not land. */
  deferredEnding: Ending | null;
  createdAt: number;
  endedAt: number | null;
}
export const requests = table<RequestRow>('requests', {
  key: ['queue', 'n'],
  json: ['changes', 'metadata', 'history', 'scopes', 'ending', 'deferredEnding'],
});

/** An index of requests by the SHAs and refs of their changes. */
export const requestChanges = table<{
  queue: string;
  request: number;
  position: number;
  sha: string;
  refHash: string | null;
}>('request_changes', { key: ['queue', 'request', 'position'] });

export interface BatchRow {
  queue: string;
  n: number;
  state: BatchState;
  scopes: string[];
  /** The batches that were in flight and beneath it when it was made. */
  requires: number[];
  priority: number;
  /** Where it stands in the line, if priority has moved it. */
  place: number | null;
  estimateSec: number;
  passRate: number;
  /** Landings that it was dispatched in, and those in which the gate found it untested. */
  attempts: number;
  returns: number;
  /** What the remote said when it last refused a push that held it. */
  refusal: string | null;
  recipes: Recipe[];
  createdAt: number;
}
export const batches = table<BatchRow>('batches', {
  key: ['queue', 'n'],
  json: ['scopes', 'requires', 'recipes'],
});

export interface BuildRow {
  queue: string;
  n: number;
  status: BuildStatus;
  /** The planner and the gate see it: it holds a slot, or its result can still matter. */
  live: boolean;
  batches: number[];
  vouches: number;
  covers: string[];
  targetVersion: number;
  targetSha: string;
  rerun: number;
  /** The build settings that it ran under. */
  settings: string | null;
  headSha: string | null;
  baseSha: string | null;
  tree: string | null;
  baseTree: string | null;
  conflict: { batch: number; paths: string[] } | null;
  detail: string | null;
  url: string | null;
  /** The candidate's branch, and whether that may still be on the remote. */
  ref: string | null;
  refOnRemote: boolean;
  owner: string | null;
  leaseUntil: number | null;
  deadline: number | null;
  createdAt: number;
  startedAt: number | null;
  endedAt: number | null;
}
export const builds = table<BuildRow>('builds', {
  key: ['queue', 'n'],
  json: ['batches', 'covers', 'conflict'],
  flags: ['live', 'refOnRemote'],
});

/** An index of builds by the requests that they vouch for. */
export const buildRequests = table<{ queue: string; request: number; build: number }>('build_requests', {
  key: ['queue', 'request', 'build'],
});

export interface LandingRow {
  queue: string;
  n: number;
  state: LandingState;
  batches: number[];
  oldTip: string | null;
  newTip: string | null;
  /** Each batch's last commit. */
  commits: string[] | null;
  /** What the gate found affected, and the builds that vouched for it. */
  scopes: string[] | null;
  builds: number[] | null;
  pushes: number;
  /** Since when every repeat of an unanswered push has been refused. */
  refusedSince: number | null;
  result: LandingResult | null;
  landed: boolean;
  createdAt: number;
}
export const landings = table<LandingRow>('landings', {
  key: ['queue', 'n'],
  json: ['batches', 'commits', 'scopes', 'builds', 'result'],
  flags: ['landed'],
});

export interface MoveRow {
  queue: string;
  version: number;
  /** Null for a direct push. */
  batch: number | null;
  sha: string;
  scopes: string[];
  createdAt: number;
}
export const moves = table<MoveRow>('moves', { key: ['queue', 'version'], json: ['scopes'] });

export const events = table<{ queue: string; seq: number; data: QueueEventData; createdAt: number }>(
  'events',
  {
    key: ['queue', 'seq'],
    json: ['data'],
  },
);

export const scopeHistory = table<ScopeHistory & { queue: string }>('scope_history', {
  key: ['queue', 'scope'],
});

/** Names what a build's result depends on besides its tree. Results under other settings do not count. */
export const settingsOf = ({ build, scopes }: QueueConfig): string => hashOf([build, scopes]);
