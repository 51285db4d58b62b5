import { type QueueConfig, settingsOf } from '@landq/config';
import { type BuildStatus, holdsSlot } from '@landq/contracts';
import type { Sql } from '@landq/database';
import {
  type Batch,
  type Build,
  type BuildTimes,
  depthFor,
  type Estimate,
  type Snapshot,
  type Try,
} from '@landq/planner';
import { runnerFor } from '@landq/runs';
import {
  type BatchSummary,
  type BuildRow,
  findRequests,
  lastWaitingBatchWithPriority,
  listBatchesInLine,
  listLiveBuilds,
  listMovesAfter,
  listOpenTries,
  nthWaitingBatch,
  type QueueRow,
} from '@landq/storage';
import { buildTimesOf } from './estimates';
import { type Freeze, freezeHolding } from './holds/freezes';
import { type Holds, loadHolds } from './holds/load';
import { isFromFork } from './pulls';

/** The planner tells fewer statuses apart. A cancelled or lost build is live only if its repeat gave no verdict either. */
const PLANNER_STATUS: Record<BuildStatus, Build['status']> = {
  queued: 'running',
  running: 'running',
  stopping: 'stopping',
  passed: 'passed',
  failed: 'failed',
  'timed-out': 'failed',
  conflict: 'conflict',
  cancelled: 'failed',
  lost: 'failed',
};

function plannedBuild(row: BuildRow, untrusted: Set<number>): Build {
  if (row.standing === 'retired') throw new Error(`build ${row.n} is retired`);
  const wasReused = row.status === 'passed' && row.startedAt === null;
  return {
    id: row.n,
    batches: row.batches,
    vouches: row.vouches,
    covers: row.covers,
    baseVersion: row.targetVersion,
    status: PLANNER_STATUS[row.status],
    standing: row.standing,
    conflictBatch: row.conflict?.batch,
    startedSec: (row.startedAt ?? row.createdAt) / 1000,
    endedSec: (row.endedAt ?? Infinity) / 1000,
    saysNothingOfCi: wasReused || row.batches.some((n) => untrusted.has(n)),
  };
}

async function openTries(db: Sql, state: QueueRow, live: BuildRow[]): Promise<Try[]> {
  return (state.lastTry > 0 ? await listOpenTries(db, state.name) : []).map(({ n }) => {
    const build = live.find(({ tryN }) => tryN === n);
    return { id: n, build: build && { id: build.n, status: PLANNER_STATUS[build.status] } };
  });
}

/**
 * The number of the last batch that a plan can concern. With one scope, the planner builds only a limited depth
 * past the newest build, except for batches with priority. Reading a whole long line on each event would be quadratic.
 */
async function horizon(db: Sql, state: QueueRow, config: QueueConfig, live: BuildRow[]): Promise<number> {
  const depth = depthFor(config.buildBudget, config.maxChangesPerBuild);
  if (config.scopes !== 'all' || state.inFlight <= depth) return state.lastRequest;

  const built = live.reduce((newest, build) => Math.max(newest, ...build.batches), 0);
  const last = await nthWaitingBatch(db, state.name, built, depth);
  if (last === undefined) return state.lastRequest;
  return Math.max(last, (await lastWaitingBatchWithPriority(db, state.name)) ?? 0);
}

/** An estimate takes a moment, so batches further back than this take the one for the batch here. */
const ESTIMATED_BATCHES = 300;

/** The batches whose builds get no secrets. Outside CI decides that for itself. */
async function untrustedAmong(
  db: Sql,
  queue: string,
  config: QueueConfig,
  batches: number[],
): Promise<Set<number>> {
  if (!config.forge?.allowForks || !runnerFor(config.build).runsLocally) return new Set();
  return new Set((await findRequests(db, queue, batches)).filter(isFromFork).map(({ n }) => n));
}

function plannedBatches(
  rows: BatchSummary[],
  times: BuildTimes,
  freezes: Freeze[],
  untrusted: Set<number>,
): Batch[] {
  const inFlight = new Set(rows.map(({ n }) => n));
  const estimateAt = (at: number): Estimate =>
    times.estimate(rows[Math.min(at, ESTIMATED_BATCHES)]?.scopes ?? []);
  const frozen = new Set<number>();
  for (const { n, priority, requires } of freezes.length > 0 ? rows : [])
    if (freezeHolding(freezes, priority) || requires.some((lower) => frozen.has(lower))) frozen.add(n);
  return rows.map((row, at) => ({
    id: row.n,
    scopes: row.scopes,
    priority: row.priority,
    place: row.place ?? undefined,
    arrivedSec: row.createdAt / 1000,
    estimateSec: estimateAt(at).sec,
    estimateIsGuess: estimateAt(at).isGuess,
    redrawsScopes: row.redrawsScopes,
    passRate: row.passRate,
    requires: row.requires.filter((n) => inFlight.has(n)),
    landing: row.state === 'landing',
    alone: row.refusal !== null,
    refusals: row.refusals ?? undefined,
    frozen: frozen.has(row.n),
    untrusted: untrusted.has(row.n),
  }));
}

/** The planner's view of a queue, and the live builds that it was drawn from. */
export async function loadSnapshot(
  db: Sql,
  state: QueueRow,
  config: QueueConfig,
  extent: 'whole line' | 'within reach' = 'whole line',
): Promise<{ snapshot: Snapshot; builds: BuildRow[]; holds: Holds }> {
  const settings = settingsOf(config);
  const live = await listLiveBuilds(db, state.name);
  const rows = live.filter((row) => holdsSlot(row.status) || row.settings === settings);
  const oldest = rows.reduce((version, row) => Math.min(version, row.targetVersion), state.version);
  const since = oldest < state.version ? await listMovesAfter(db, state.name, oldest) : [];

  const now = Date.now();
  const holds = await loadHolds(db, state.name, config, now);
  const { freezes } = holds;
  // In a freeze, a batch that may land can be anywhere in the line.
  const upTo =
    extent === 'whole line' || freezes.length > 0
      ? state.lastRequest
      : await horizon(db, state, config, live);
  const line = (await listBatchesInLine(db, state.name, upTo)).sort((a, b) => a.n - b.n);
  const named = new Set([...line.map(({ n }) => n), ...rows.flatMap(({ batches }) => batches)]);
  const untrusted = await untrustedAmong(db, state.name, config, [...named]);

  const snapshot: Snapshot = {
    nowSec: now / 1000,
    budget: config.buildBudget,
    maxChangesPerBuild: config.maxChangesPerBuild,
    paused: holds.pauses.length > 0,
    target: {
      version: state.version,
      moves: since.map(({ version, batch, scopes, onGreen }) => ({
        version,
        batch: batch ?? undefined,
        scopes,
        onGreen,
      })),
      green: state.green,
    },
    batches: plannedBatches(line, await buildTimesOf(db, state, config), freezes, untrusted),
    builds: rows.filter(({ tryN }) => tryN === null).map((row) => plannedBuild(row, untrusted)),
    tries: await openTries(db, state, rows),
  };
  return { snapshot, builds: rows, holds };
}
