import type { QueueConfig } from '@landq/config';
import { type BuildStatus, holdsSlot } from '@landq/contracts';
import type { Sql } from '@landq/database';
import { type Batch, type Build, depthFor, type Snapshot } from '@landq/planner';
import { batches, type BuildRow, builds, moves, type QueueRow, settingsOf } from '@landq/storage';

const AS_PLANNED: Partial<Record<BuildStatus, Build['status']>> = {
  queued: 'running',
  'timed-out': 'failed',
};

function plannedBuild(row: BuildRow): Build {
  return {
    id: row.n,
    batches: row.batches,
    vouches: row.vouches,
    covers: row.covers,
    baseVersion: row.targetVersion,
    status: AS_PLANNED[row.status] ?? (row.status as Build['status']),
    conflictBatch: row.conflict?.batch,
    startedSec: (row.startedAt ?? row.createdAt) / 1000,
  };
}

/**
 * The last batch that a plan can concern. With one scope, the planner builds nothing far behind the newest build
 * unless it has priority, and reading all of a long line on each event would make it quadratic.
 */
async function horizon(sql: Sql, state: QueueRow, config: QueueConfig, live: BuildRow[]): Promise<number> {
  const depth = depthFor(config.buildBudget, config.maxChangesPerBuild);
  if (config.scopes !== 'all' || state.inFlight <= depth) return state.lastRequest;

  const built = live.reduce((newest, build) => Math.max(newest, ...build.batches), 0);
  // A batch that was written on another may be set aside with that one, and so does not count.
  const [last] = await batches.pick(
    sql,
    ['n'],
    "FORCE INDEX (by_state) WHERE queue = ? AND state = 'waiting' AND n > ? AND requires = '[]' ORDER BY n LIMIT 1 OFFSET ?",
    [state.name, built, depth],
  );
  if (!last) return state.lastRequest;
  const [urgent] = await batches.pick(
    sql,
    ['n'],
    "FORCE INDEX (by_priority) WHERE queue = ? AND state = 'waiting' AND priority > 0 ORDER BY n DESC LIMIT 1",
    [state.name],
  );
  return Math.max(last.n, urgent?.n ?? 0);
}

async function batchesInFlight(sql: Sql, queue: string, upTo: number): Promise<Batch[]> {
  const rows = await batches.pick(
    sql,
    [
      'n',
      'state',
      'scopes',
      'requires',
      'priority',
      'place',
      'estimateSec',
      'passRate',
      'refusal',
      'createdAt',
    ],
    "FORCE INDEX (by_state) WHERE queue = ? AND state IN ('waiting', 'landing') AND n <= ?",
    [queue, upTo],
  );
  const inFlight = new Set(rows.map(({ n }) => n));
  return rows
    .sort((a, b) => a.n - b.n)
    .map((row) => ({
      id: row.n,
      scopes: row.scopes,
      priority: row.priority,
      place: row.place ?? undefined,
      arrivedSec: row.createdAt / 1000,
      estimateSec: row.estimateSec,
      passRate: row.passRate,
      requires: row.requires.filter((n) => inFlight.has(n)),
      landing: row.state === 'landing',
      alone: row.refusal !== null,
    }));
}

export const liveBuilds = (sql: Sql, queue: string): Promise<BuildRow[]> =>
  builds.select(sql, 'FORCE INDEX (in_play) WHERE queue = ? AND live = TRUE ORDER BY n', [queue]);

/** The planner's view of a queue, and the live builds that it was drawn from. */
export async function loadSnapshot(
  sql: Sql,
  state: QueueRow,
  config: QueueConfig,
  extent: 'whole line' | 'within reach' = 'whole line',
): Promise<{ snapshot: Snapshot; rows: BuildRow[] }> {
  const settings = settingsOf(config);
  const live = await liveBuilds(sql, state.name);
  const rows = live.filter((row) => holdsSlot(row.status) || row.settings === settings);
  const oldest = rows.reduce((version, row) => Math.min(version, row.targetVersion), state.version);
  const since =
    oldest < state.version
      ? await moves.select(sql, 'WHERE queue = ? AND version > ? ORDER BY version', [state.name, oldest])
      : [];

  const upTo = extent === 'whole line' ? state.lastRequest : await horizon(sql, state, config, live);

  const snapshot: Snapshot = {
    nowSec: Date.now() / 1000,
    budget: config.buildBudget,
    maxChangesPerBuild: config.maxChangesPerBuild,
    paused: state.paused,
    target: {
      version: state.version,
      moves: since.map(({ version, batch, scopes }) => ({ version, batch: batch ?? undefined, scopes })),
      green: state.green,
    },
    batches: await batchesInFlight(sql, state.name, upTo),
    builds: rows.map(plannedBuild),
  };
  return { snapshot, rows };
}
