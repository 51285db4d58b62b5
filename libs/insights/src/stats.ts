import {
  type FinalStatus,
  isoTime,
  RejectionKind,
  requestId,
  type StatsView,
  type Tally,
  Waited,
} from '@landq/contracts';
import { specOf } from '@landq/planner';
import {
  findRequests,
  listJobsRunBetween,
  listEndedBetween,
  type RequestOutcome,
  type Timing,
} from '@landq/storage';
import type { QueueContext } from '@landq/worker';
import type { Window } from './window';

const SLOWEST_LISTED = 5;

type Run = { build: number; startedAt: number; endedAt: number };

export const sum = (values: number[]): number => values.reduce((total, value) => total + value, 0);

/** It uses the nearest rank, so the result is always a time that some request really took. */
const percentile = (sorted: number[], share: number): number | null =>
  sorted[Math.ceil(sorted.length * share) - 1] ?? null;

function meanWaited(requests: RequestOutcome[]): Waited | null {
  const known = requests.flatMap(({ timing }) => timing?.waited ?? []);
  if (known.length === 0) return null;
  const means = Waited.keyof().options.map((part) => [
    part,
    sum(known.map((waited) => waited[part])) / known.length,
  ]);
  return Waited.parse(Object.fromEntries(means));
}

function tally(allRequests: RequestOutcome[], allRuns: Run[], from: number, to: number): Tally {
  const isWithin = ({ endedAt }: { endedAt: number }): boolean => endedAt >= from && endedAt < to;
  const [requests, runs] = [allRequests.filter(isWithin), allRuns.filter(isWithin)];
  const count = (status: FinalStatus): number =>
    requests.filter(({ ending }) => ending.status === status).length;
  // A change that was on the target already ends at once, which says nothing about how long landing takes.
  const pushed = requests.filter(({ ending }) => ending.reason.kind === 'landed');
  const waits = pushed.map(({ createdAt, endedAt }) => (endedAt - createdAt) / 1000).sort((a, b) => a - b);
  return {
    from: isoTime(from),
    to: isoTime(to),
    landed: count('landed'),
    alreadyLanded: count('landed') - pushed.length,
    rejected: count('rejected'),
    cancelled: count('cancelled'),
    errors: count('error'),
    p50Sec: percentile(waits, 0.5),
    p95Sec: percentile(waits, 0.95),
    builds: new Set(runs.map(({ build }) => build)).size,
    ciSec: sum(runs.map(({ startedAt, endedAt }) => (endedAt - startedAt) / 1000)),
    savedCiSec: sum(pushed.map(({ timing }) => timing?.savedSec ?? 0)),
    waited: meanWaited(pushed),
  };
}

/** Adds up the requests' delays by their keys, and returns the longest. */
function slowest<Key>(
  requests: RequestOutcome[],
  delaysOf: (timing: Timing) => [key: Key, sec: number][],
): { key: Key; heldUpSec: number; heldUp: number }[] {
  const totals = new Map<Key, { sec: number; waiters: Set<number> }>();
  for (const { n, timing } of requests) {
    for (const [key, delaySec] of timing ? delaysOf(timing) : []) {
      const { sec = 0, waiters = new Set<number>() } = totals.get(key) ?? {};
      totals.set(key, { sec: sec + delaySec, waiters: waiters.add(n) });
    }
  }
  return [...totals]
    .map(([key, { sec, waiters }]) => ({ key, heldUpSec: sec, heldUp: waiters.size }))
    .sort((a, b) => b.heldUpSec - a.heldUpSec)
    .slice(0, SLOWEST_LISTED);
}

export const slowestJobs = (requests: RequestOutcome[]): StatsView['slowestJobs'] =>
  slowest<string>(requests, ({ jobs = [] }) =>
    jobs.flatMap(({ key, waitSec }) => (waitSec ? [[key, waitSec]] : [])),
  ).map(({ key, ...delay }) => {
    const { name, scope = null, shard = null } = specOf(key);
    return { name, scope, shard, ...delay };
  });

/** Requests and builds count in the step in which they ended. Builds are kept for only `keepMs`. */
export async function readStats(
  { db, queue }: QueueContext,
  { from, to, step }: Window,
  keepMs: number,
): Promise<StatsView> {
  const [requests, runs] = await Promise.all([
    listEndedBetween(db, queue, from, to),
    listJobsRunBetween(db, queue, from, to),
  ]);
  const changes = slowest(requests, ({ heldUpBy }) => heldUpBy.map(({ request, sec }) => [request, sec]));
  const rows = await findRequests(
    db,
    queue,
    changes.map(({ key }) => key),
  );
  const nameOf = (n: number): string =>
    rows
      .find((row) => row.n === n)
      ?.changes.map(({ ref, pull }) => (pull ? `#${pull.number} ${pull.title}` : ref))
      .join(', ') ?? '';
  const keptFrom = Date.now() - keepMs;

  return {
    total: tally(requests, runs, from, to),
    steps: Array.from({ length: Math.ceil((to - from) / step) }, (_, n) =>
      tally(requests, runs, from + n * step, Math.min(to, from + (n + 1) * step)),
    ),
    rejections: RejectionKind.options.map((kind) => ({
      kind,
      count: requests.filter(({ ending }) => ending.reason.kind === kind).length,
    })),
    slowestChanges: changes.map(({ key, ...delay }) => ({
      request: requestId(queue, key),
      name: nameOf(key),
      ...delay,
    })),
    slowestScopes: slowest(requests, ({ heldUpBy }) => heldUpBy.map(({ scope, sec }) => [scope, sec])).map(
      ({ key, ...delay }) => ({
        scope: key,
        ...delay,
      }),
    ),
    slowestJobs: slowestJobs(requests),
    buildsSince: from < keptFrom ? isoTime(keptFrom) : null,
  };
}
