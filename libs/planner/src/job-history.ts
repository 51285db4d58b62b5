import { FIRST_GUESS_SEC, SHORTEST_SEC } from './build-times';
import { append } from './lists';
import { specOf } from './matrix';
import type { JobEstimate, JobEstimates } from './snapshot';

/** A job that ran to a verdict. */
export interface TimedJob {
  key: string;
  sec: number;
  passed: boolean;
}

/** How many of a queue's latest jobs the estimates are drawn from. */
export const JOBS_REMEMBERED = 2_000;
const PASSES_AVERAGED = 10;
/** A job's failure rate is blended with that of all jobs of its name, which weighs as much as this many runs. */
const PRIOR_RUNS = 20;

/** Estimates each job from its own latest runs. A scope that has none takes those of the job's other scopes. */
export class JobHistory implements JobEstimates {
  private readonly byKey = new Map<string, TimedJob[]>();
  private readonly byName = new Map<string, TimedJob[]>();
  private readonly cached = new Map<string, JobEstimate>();

  /** The jobs are given newest first. */
  constructor(jobs: readonly TimedJob[] = []) {
    for (const job of jobs) append(this.byKey, job.key, job);
    for (const [key, runs] of this.byKey) for (const run of runs) append(this.byName, specOf(key).name, run);
  }

  estimate(key: string): JobEstimate {
    let estimate = this.cached.get(key);
    if (!estimate) this.cached.set(key, (estimate = this.workOut(key)));
    return estimate;
  }

  private workOut(key: string): JobEstimate {
    const own = this.byKey.get(key) ?? [];
    const alike = this.byName.get(specOf(key).name) ?? [];
    const ownPasses = passesAmong(own);
    const prior = (alike.length - passesAmong(alike).length) / Math.max(1, alike.length);
    return {
      sec: typicalSec(ownPasses.length > 0 ? ownPasses.slice(0, PASSES_AVERAGED) : passesAmong(alike)),
      failRate: (own.length - ownPasses.length + prior * PRIOR_RUNS) / (own.length + PRIOR_RUNS),
      isGuess: ownPasses.length === 0,
    };
  }
}

const passesAmong = (jobs: readonly TimedJob[]): TimedJob[] => jobs.filter(({ passed }) => passed);

/** The geometric mean, which one very slow run moves little. */
function typicalSec(passes: readonly TimedJob[]): number {
  const sumOfLogs = passes.reduce((sum, { sec }) => sum + Math.log(Math.max(SHORTEST_SEC, sec)), 0);
  return passes.length > 0 ? Math.exp(sumOfLogs / passes.length) : FIRST_GUESS_SEC;
}
