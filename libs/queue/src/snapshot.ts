import { type QueueConfig, rulesOf } from '@landq/config';
import type { JobStatus } from '@landq/contracts';
import type { Sql } from '@landq/database';
import {
  type Batch,
  type BuildTimes,
  depthFor,
  type Estimate,
  type Job,
  type Snapshot,
  type Try,
} from '@landq/planner';
import { isOpen, readyAmong, someRunner, withJobs } from '@landq/runs';
import {
  type BatchSummary,
  findBuilds,
  findRequests,
  type JobRow,
  lastWaitingBatchWithPriority,
  listBatchesInLine,
  listLiveJobs,
  listMovesAfter,
  listOpenTries,
  nthWaitingBatch,
  type QueueRow,
} from '@landq/storage';
import { estimatesOf } from './estimates';
import { isFromFork } from './forks';
import { type Freeze, freezeHolding } from './holds/freezes';
import { type Holds, loadHolds } from './holds/load';
import { hasExpired, ranUnder } from './jobs';

/** The planner tells fewer statuses apart. A cancelled or lost job is live only if its repeat gave no verdict either. */
const PLANNER_STATUS: Record<JobStatus, Job['status']> = {
  waiting: 'waiting',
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

function plannedJob(row: JobRow, untrusted: Set<number>, now: number): Job {
  if (row.standing === 'retired') throw new Error(`job ${row.n} is retired`);
  const didNotRun = row.status === 'passed' && row.startedAt === null;
  return {
    id: row.n,
    batches: row.batches,
    vouches: row.vouches,
    covers: row.covers,
    baseVersion: row.targetVersion,
    status: PLANNER_STATUS[row.status],
    standing: row.standing,
    // One of several jobs may have waited for its slot, so its age says nothing about its progress.
    startedSec: (row.startedAt ?? (isOpen(row) && row.name !== null ? now : row.createdAt)) / 1000,
    endedSec: (row.endedAt ?? Infinity) / 1000,
    saysNothingOfCi: didNotRun || row.batches.some((n) => untrusted.has(n)),
  };
}

/** A try that has ended is listed for as long as one of its jobs holds a slot. */
async function plannedTries(db: Sql, state: QueueRow, config: QueueConfig, live: JobRow[]): Promise<Try[]> {
  if (state.lastTry === 0) return [];
  // Somebody waits for a try that was asked for, so it goes before the early builds.
  const open = (await listOpenTries(db, state.name)).sort(
    (a, b) => Number(a.request !== null) - Number(b.request !== null),
  );
  const builds = await findBuilds(
    db,
    state.name,
    open.flatMap(({ build }) => build ?? []),
  );
  const ready = (await withJobs(db, [...builds.values()])).flatMap(({ jobs }) =>
    readyAmong(jobs, config.build),
  );
  const shown = [...live.filter(({ tryN, status }) => tryN !== null && status !== 'waiting'), ...ready];

  const ids = new Set([...open.map(({ n }) => n), ...shown.flatMap(({ tryN }) => tryN ?? [])]);
  return [...ids].map((id) => {
    const jobs = shown
      .filter(({ tryN }) => tryN === id)
      .map(({ n, status }) => ({ id: n, status: PLANNER_STATUS[status] }));
    const hasBuild = open.some(({ n, build }) => n === id && build !== null);
    return { id, jobs: hasBuild || jobs.length > 0 ? jobs : undefined };
  });
}

/**
 * The number of the last batch that a plan can concern. With one scope, the planner builds only a limited depth
 * past the newest build, except for batches with priority. Reading a whole long line on each event would be quadratic.
 */
async function horizon(
  db: Sql,
  state: QueueRow,
  config: QueueConfig,
  live: JobRow[],
  leastDepth: number,
): Promise<number> {
  const depth = Math.max(leastDepth, depthFor(config.buildBudget, config.maxChangesPerBuild));
  if (config.scopes !== 'all' || state.inFlight <= depth) return state.lastRequest;

  const built = live.reduce((newest, job) => Math.max(newest, ...job.batches), 0);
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
  if (!config.forge?.allowForks || !someRunner(config.build, 'usesExecutor')) return new Set();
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
    listed: row.listed ?? undefined,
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

/**
 * The planner's view of a queue, and the live jobs that it was drawn from. It leaves out the `expired` passes, and the
 * batches after `upTo`, which is at least `leastDepth` batches past the newest build.
 */
export async function loadSnapshot(
  db: Sql,
  state: QueueRow,
  config: QueueConfig,
  leastDepth = 0,
): Promise<{ snapshot: Snapshot; jobs: JobRow[]; expired: number[]; holds: Holds; upTo: number }> {
  const live = await listLiveJobs(db, state.name);
  const isCurrent = ranUnder(config);
  const now = Date.now();
  const expired = live.filter((row) => hasExpired(config, row, now)).map(({ n }) => n);
  const rows = live.filter((row) => isOpen(row) || (isCurrent(row) && !hasExpired(config, row, now)));
  const oldest = rows.reduce((version, row) => Math.min(version, row.targetVersion), state.version);
  const since = oldest < state.version ? await listMovesAfter(db, state.name, oldest) : [];

  const holds = await loadHolds(db, state.name, config, now);
  const { freezes } = holds;
  // In a freeze, a batch that may land can be anywhere in the line.
  const upTo = freezes.length > 0 ? state.lastRequest : await horizon(db, state, config, live, leastDepth);
  const line = (await listBatchesInLine(db, state.name, upTo)).sort((a, b) => a.n - b.n);
  const named = new Set([...line.map(({ n }) => n), ...rows.flatMap(({ batches }) => batches)]);
  const untrusted = await untrustedAmong(db, state.name, config, [...named]);

  const { times, history } = await estimatesOf(db, state, config);
  const snapshot: Snapshot = {
    nowSec: now / 1000,
    budget: config.buildBudget,
    maxChangesPerBuild: config.maxChangesPerBuild,
    rules: rulesOf(config.build),
    history,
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
    batches: plannedBatches(line, times, freezes, untrusted),
    jobs: rows.filter(({ tryN }) => tryN === null).map((row) => plannedJob(row, untrusted, now)),
    tries: await plannedTries(db, state, config, rows),
  };
  return { snapshot, jobs: rows, expired, holds, upTo };
}
