import { LIMITS } from '@landq/contracts';
import { EVERY_SCOPE, type JobRule, type JobSpec, jobsRequired, keyOf, specOf } from '@landq/planner';
import type { Change } from '@landq/simulator';
import type { RequestOutcome, Timing } from '@landq/storage';
import { sum } from './stats';

type JobTime = NonNullable<Timing['jobs']>[number];

/** An ended request that got its place in the line. */
export type Placed = RequestOutcome & { scopes: string[]; timing: Timing };

/** A request as the simulator plays it, with and without the time that its flakes took. */
export interface Replayed {
  request: Placed;
  change: Change;
  withoutFlakes: Change;
}

const arrivalOf = ({ n, createdAt, scopes, priority, timing }: Placed): Omit<Change, 'buildSec'> => ({
  id: String(n),
  atSec: createdAt / 1000 + timing.waited.readySec,
  scopes,
  priority,
  failAt: 1,
});

/** Each of a request's builds takes as long as the one that decided it. */
function asOneJob(request: Placed): Replayed[] {
  const { ending, scopes, timing } = request;
  // A request that ran as jobs says nothing of how long one command takes.
  if (!timing.decisiveBuild || timing.jobs) return [];
  const { sec, flakeSec } = timing.decisiveBuild;
  const change = {
    ...arrivalOf(request),
    buildSec: sec,
    breaks: ending.status === 'landed' ? undefined : scopes[0],
  };
  return [{ request, change, withoutFlakes: { ...change, buildSec: sec - flakeSec } }];
}

/** The mean length of the passed runs of each job, by its key and by its name. */
function meanLengths(requests: Placed[]): Map<string, number> {
  const totals = new Map<string, { sec: number; runs: number }>();
  for (const { key, sec, failed } of requests.flatMap(({ timing }) => timing.jobs ?? [])) {
    if (!sec || failed) continue;
    for (const group of [key, specOf(key).name]) {
      const total = totals.get(group) ?? { sec: 0, runs: 0 };
      totals.set(group, { sec: total.sec + sec, runs: total.runs + 1 });
    }
  }
  return new Map([...totals].map(([group, { sec, runs }]) => [group, sec / runs]));
}

/** Each job takes as long as it did. One that never ended, since another failed first, takes its mean. */
function asJobs(request: Placed, rules: JobRule[], means: Map<string, number>): Replayed[] {
  const { ending, scopes, timing } = request;
  const known = new Map(timing.jobs?.map((job) => [job.key, job]));
  const listed = [...new Set([...known.keys()].flatMap((key) => specOf(key).scope ?? []))];
  const required = jobsRequired(rules, { scopes, listed: listed.filter((scope) => scope !== EVERY_SCOPE) });
  const jobs = required.map((spec): JobTime => known.get(keyOf(spec)) ?? { key: keyOf(spec) });
  const failure = jobs.find(({ failed }) => failed);
  // A landed request lacks a length only if it ran under another `jobs`.
  if (!failure && (ending.status !== 'landed' || jobs.some(({ sec }) => sec === undefined))) return [];

  const lengthOf = ({ key, sec }: JobTime): number =>
    sec ?? means.get(key) ?? means.get(specOf(key).name) ?? failure?.sec ?? 0;
  function changeWith(secOf: (job: JobTime) => number): Change {
    const jobSec = Object.fromEntries(jobs.map((job) => [job.key, secOf(job)]));
    return { ...arrivalOf(request), jobSec, buildSec: sum(Object.values(jobSec)), breaks: failure?.key };
  }
  const change = changeWith((job) => lengthOf(job) + (job.flakeSec ?? 0));
  return [{ request, change, withoutFlakes: changeWith(lengthOf) }];
}

/** A replay's time grows with its jobs, so it has a limit on those too. */
function latestOf(all: Replayed[]): Replayed[] {
  let jobs = 0;
  return all
    .slice(-LIMITS.replayedRequests)
    .reverse()
    .filter(({ change }) => (jobs += Object.keys(change.jobSec ?? {}).length) <= LIMITS.replayedJobs)
    .reverse();
}

/** The latest requests that a build decided, under the queue's present `jobs` if it has any. */
export function replayable(ended: RequestOutcome[], rules?: JobRule[]): Replayed[] {
  const placed = ended.filter((request): request is Placed => Boolean(request.scopes && request.timing));
  if (!rules) return latestOf(placed.flatMap(asOneJob));
  const means = meanLengths(placed);
  return latestOf(placed.flatMap((request) => asJobs(request, rules, means)));
}

/** The same change, if each job of this name were two shards of half its length. */
export function withJobSplit(change: Change, name: string): Change {
  function partsOf(key: string): string[] {
    const spec: JobSpec = specOf(key);
    const last = 2 * (spec.shard ?? 1);
    return spec.name === name ? [last - 1, last].map((shard) => keyOf({ ...spec, shard })) : [key];
  }
  const jobs = Object.entries(change.jobSec ?? {}).flatMap(([key, sec]) =>
    partsOf(key).map((part, _, parts) => [part, sec / parts.length] as const),
  );
  return { ...change, jobSec: Object.fromEntries(jobs), breaks: change.breaks && partsOf(change.breaks)[0] };
}
