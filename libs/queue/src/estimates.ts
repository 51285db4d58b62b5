import type { QueueConfig } from '@landq/config';
import type { Sql } from '@landq/database';
import {
  BUILDS_REMEMBERED,
  BuildTimes,
  EVERY_SCOPE,
  passRateOf,
  type Scopes,
  withVerdict,
} from '@landq/planner';
import {
  findScopeHistory,
  listTimedPasses,
  type LockedQueue,
  type QueueRow,
  storeScopeHistory,
} from '@landq/storage';

/** Once there are this many builds, one more changes little, so they are read again only now and then. */
const SETTLED_COUNT = 50;
const SETTLED_MS = 10_000;

interface Remembered {
  times: BuildTimes;
  count: number;
  passedAt: number | null;
}

const remembered = new WeakMap<QueueConfig, Remembered>();

/** The lengths of the queue's latest passed builds. */
export async function buildTimesOf(
  db: Sql,
  { name, passedAt }: QueueRow,
  config: QueueConfig,
): Promise<BuildTimes> {
  const known = remembered.get(config);
  const slackMs = known && known.count >= SETTLED_COUNT ? SETTLED_MS : 0;
  if (known && Math.abs((passedAt ?? 0) - (known.passedAt ?? 0)) <= slackMs) return known.times;

  const builds = await listTimedPasses(db, name, BUILDS_REMEMBERED);
  const times = new BuildTimes(
    builds.map(({ covers, startedAt, endedAt }) => ({ covers, sec: (endedAt - startedAt) / 1000 })),
  );
  remembered.set(config, { times, count: builds.length, passedAt });
  return times;
}

/** The history of the queue as a whole is stored under `*`. */
const withQueueWide = (scopes: Scopes): string[] => [...new Set([...scopes, EVERY_SCOPE])];

export const passRateFor = async (db: Sql, queue: string, scopes: Scopes): Promise<number> =>
  passRateOf(await findScopeHistory(db, queue, withQueueWide(scopes)), scopes);

export async function learnFromVerdict(
  { tx, queue }: LockedQueue,
  scopes: Scopes,
  passed: boolean,
): Promise<void> {
  const names = withQueueWide(scopes);
  const before = new Map((await findScopeHistory(tx, queue, names)).map((row) => [row.scope, row]));
  await storeScopeHistory(
    tx,
    queue,
    names.map((scope) => withVerdict(before.get(scope), scope, passed)),
  );
}
