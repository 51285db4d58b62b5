import type { QueueConfig } from '@landq/config';
import { type BuildStatus, holdsSlot } from '@landq/contracts';
import type { Sql } from '@landq/database';
import type { Batch, Build, Snapshot } from '@landq/planner';
import { batches, type BuildRow, builds, hashOf, moves, type QueueRow } from './tables';

/** Names what a build's result depends on besides its tree. Results under other settings do not count. */
export const settingsOf = ({ build, scopes }: QueueConfig): string => hashOf([build, scopes]);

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

async function batchesInFlight(sql: Sql, queue: string): Promise<Batch[]> {
  const rows = await batches.pick(
    sql,
    ['n', 'state', 'scopes', 'requires', 'priority', 'estimateSec', 'passRate', 'refusal', 'createdAt'],
    "FORCE INDEX (by_state) WHERE queue = ? AND state IN ('waiting', 'landing')",
    [queue],
  );
  const inFlight = new Set(rows.map(({ n }) => n));
  return rows
    .sort((a, b) => a.n - b.n)
    .map((row) => ({
      id: row.n,
      scopes: row.scopes,
      priority: row.priority,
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
): Promise<{ snapshot: Snapshot; rows: BuildRow[] }> {
  const settings = settingsOf(config);
  const live = await liveBuilds(sql, state.name);
  const rows = live.filter((row) => holdsSlot(row.status) || row.settings === settings);
  const oldest = rows.reduce((version, row) => Math.min(version, row.targetVersion), state.version);
  const since =
    oldest < state.version
      ? await moves.select(sql, 'WHERE queue = ? AND version > ? ORDER BY version', [state.name, oldest])
      : [];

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
    batches: await batchesInFlight(sql, state.name),
    builds: rows.map(plannedBuild),
  };
  return { snapshot, rows };
}
