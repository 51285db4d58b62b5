import { isFailure } from '@landq/contracts';
import { keyOf } from '@landq/planner';
import { type BuildWithJobs, specOfJob } from '@landq/runs';
import type { JobRow, RequestRow, Timing } from '@landq/storage';

type Timed = Pick<JobRow, 'startedAt' | 'endedAt'>;

export const lengthSec = ({ startedAt, endedAt }: Timed): number =>
  startedAt === null || endedAt === null ? 0 : (endedAt - startedAt) / 1000;

const keyOfRow = (job: JobRow): string => keyOf(specOfJob(job));

/** The job that ended last, the one that ended last before that one started, and so on. */
function longestChain(jobs: JobRow[]): JobRow[] {
  const chain: JobRow[] = [];
  for (const job of jobs.toSorted((a, b) => (b.endedAt ?? 0) - (a.endedAt ?? 0)))
    if (lengthSec(job) > 0 && (job.endedAt ?? 0) <= (chain.at(-1)?.startedAt ?? Infinity)) chain.push(job);
  return chain;
}

/** What each job of a request's builds took. `builds` are oldest first. It is absent where a build is one job. */
export function jobTimesOf({ ending, createdAt }: RequestRow, builds: BuildWithJobs[]): Timing['jobs'] {
  const all = new Map(builds.flatMap(({ jobs }) => jobs).map((job) => [job.n, job]));
  const runsByKey = new Map<string, JobRow[]>();
  for (const job of [...all.values()].filter(({ name }) => name !== null).sort((a, b) => a.n - b.n))
    runsByKey.set(keyOfRow(job), [...(runsByKey.get(keyOfRow(job)) ?? []), job]);
  if (runsByKey.size === 0) return undefined;

  const trees = new Map(builds.map(({ build }) => [build.n, build.tree]));
  const decided = [...runsByKey].map(([key, runs]) => {
    const failure = runs.find(({ n }) => n === ending?.reason.job);
    const passes = failure ? [] : runs.filter(({ status }) => status === 'passed');
    // A pass that took an earlier result has no length, so one that ran is preferred.
    const pass = passes.findLast((job) => lengthSec(job) > 0) ?? passes.at(-1);
    const flakes = runs.filter(
      ({ status, build }) => pass && isFailure(status) && trees.get(build) === trees.get(pass.build),
    );
    return { key, run: failure ?? pass, flakes, failed: failure && true };
  });

  const chain = longestChain(decided.flatMap(({ run, flakes }) => (run ? [run, ...flakes] : [])));
  const total = (jobs: Timed[]): number | undefined =>
    jobs.reduce((sum, job) => sum + Math.max(0, lengthSec(job)), 0) || undefined;
  return decided.map(({ key, run, flakes, failed }) => ({
    key,
    sec: run && lengthSec(run),
    flakeSec: total(flakes),
    waitSec: total(
      chain
        .filter((job) => keyOfRow(job) === key)
        .map(({ startedAt, endedAt }) => ({ startedAt: Math.max(createdAt, startedAt ?? 0), endedAt })),
    ),
    failed,
  }));
}
