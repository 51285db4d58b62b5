import type { QueueConfig } from '@landq/config';
import type { Sql } from '@landq/database';
import {
  BUILDS_REMEMBERED,
  BuildTimes,
  EVERY_SCOPE,
  JobHistory,
  JOBS_REMEMBERED,
  passRateOf,
  type Scopes,
  withVerdict,
} from '@landq/planner';
import {
  findScopeHistory,
  listTimedJobs,
  type LockedQueue,
  type QueueRow,
  storeScopeHistory,
} from '@landq/storage';

/** Once there are this many jobs, one more changes little, so they are read again only now and then. */
const SETTLED_COUNT = 50;
const SETTLED_MS = 10_000;

/** `times` serves a queue whose build is one job, and `history` one with `jobs`. */
export interface Estimates {
  times: BuildTimes;
  history: JobHistory;
}

const remembered = new WeakMap<QueueConfig, Estimates & { count: number; passedAt: number | null }>();

/** What the queue's latest jobs say about how long the next will take. */
export async function estimatesOf(
  db: Sql,
  { name, passedAt }: QueueRow,
  config: QueueConfig,
): Promise<Estimates> {
  const known = remembered.get(config);
  const slackMs = known && known.count >= SETTLED_COUNT ? SETTLED_MS : 0;
  if (known && Math.abs((passedAt ?? 0) - (known.passedAt ?? 0)) <= slackMs) return known;

  const hasJobs = config.build.jobs !== undefined;
  const passes = await listTimedJobs(db, name, 'passed', hasJobs ? JOBS_REMEMBERED : BUILDS_REMEMBERED);
  const since = passes.at(-1)?.endedAt ?? 0;
  const failures = hasJobs ? await listTimedJobs(db, name, 'failed', JOBS_REMEMBERED) : [];
  const timed = [...passes, ...failures.filter(({ endedAt }) => endedAt >= since)].map(
    ({ covers, status, startedAt, endedAt }) => ({
      covers,
      key: covers[0] ?? '',
      passed: status === 'passed',
      sec: (endedAt - startedAt) / 1000,
    }),
  );
  const estimates = {
    times: new BuildTimes(hasJobs ? [] : timed),
    history: new JobHistory(hasJobs ? timed : []),
  };
  remembered.set(config, { ...estimates, count: passes.length, passedAt });
  return estimates;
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
