import { JobHistory } from './job-history';
import { type JobRule, type JobSpec, jobsReading, jobsRequired, keyOf, specOf } from './matrix';
import { EVERY_SCOPE, isEvery, type Scopes } from './scopes';
import type { Batch, JobEstimates, Snapshot } from './snapshot';
import { spellOutEveryScope } from './spell-out';

/** How a build is divided into jobs. A job is given by the scopes that it covers. */
export interface Layout {
  /** Returns the jobs to start so that `missing`, which are among the scopes of `head`, are tested. */
  jobsFor(missing: Scopes, head: Batch): Scopes[];
  /** Returns the scopes that must pass before a job of `head` may start. */
  needsOf(covers: Scopes, head: Batch): Scopes;
  /** How long a job should take. `head` is the last batch that it tests. */
  estimateSec(covers: Scopes, head: Batch | undefined): number;
  /** How long a job and those that wait for it should take, one after another. */
  chainSec(covers: Scopes, head: Batch): number;
  failRate(covers: Scopes): number;
}

/** A build is one job, which tests all the scopes of its head. */
const ONE_JOB: Layout = {
  jobsFor: (missing, head) => (missing.length > 0 ? [head.scopes] : []),
  needsOf: () => [],
  estimateSec: (_, head) => head?.estimateSec ?? 0,
  chainSec: (_, head) => head.estimateSec,
  failRate: () => 0,
};

/** The key of a job that runs once for `*` ends in this. */
const FOR_EVERY_SCOPE = ` ${EVERY_SCOPE}`;

class ManyJobs implements Layout {
  private readonly needsByName: Map<string, readonly string[]>;
  private readonly hasNeeds: boolean;

  constructor(
    rules: readonly JobRule[],
    private readonly history: JobEstimates,
  ) {
    this.needsByName = new Map(rules.map(({ name, needs = [] }) => [name, needs]));
    this.hasNeeds = rules.some(({ needs }) => needs?.length);
  }

  jobsFor(missing: Scopes, head: Batch): Scopes[] {
    const wide = missing
      .filter((key) => key.endsWith(FOR_EVERY_SCOPE))
      .map((key) => widened(key, head.scopes));
    return [
      ...wide,
      ...missing.filter((key) => !wide.some((keys) => keys.includes(key))).map((key) => [key]),
    ];
  }

  needsOf([key = '']: Scopes, head: Batch): Scopes {
    const needs = this.hasNeeds ? this.needsByName.get(specOf(key).name) : undefined;
    return needs?.length ? head.scopes.filter((other) => needs.includes(specOf(other).name)) : [];
  }

  estimateSec([key = '']: Scopes): number {
    return this.history.estimate(key).sec;
  }

  chainSec(covers: Scopes, head: Batch): number {
    const sec = this.estimateSec(covers);
    return this.hasNeeds ? sec + this.secAfter(specOf(covers[0] ?? '').name, head) : sec;
  }

  failRate([key = '']: Scopes): number {
    return this.history.estimate(key).failRate;
  }

  private secAfter(name: string, head: Batch): number {
    let longestSec = 0;
    for (const [later, needs] of this.needsByName) {
      const jobs = needs.includes(name) ? head.scopes.filter((key) => key.startsWith(`${later} `)) : [];
      if (jobs.length === 0) continue;
      const sec = Math.max(...jobs.map((key) => this.estimateSec([key])));
      longestSec = Math.max(longestSec, sec + this.secAfter(later, head));
    }
    return longestSec;
  }
}

/** A job that runs once for `*` also covers the same job in each named scope. Its own key stays first. */
function widened(key: string, among: Scopes): Scopes {
  const prefix = key.slice(0, -EVERY_SCOPE.length);
  return [key, ...among.filter((other) => other !== key && other.startsWith(prefix))];
}

/**
 * With `jobs` in the config, each job gets a scope of its own, which is its key and stands for all that the job reads.
 * A change to `web` then touches `lint`, which reads the whole tree, and `test` in `web`. The rest of the planner
 * needs no other rule to know which results still hold.
 */
export function layOut(snapshot: Snapshot): { snapshot: Snapshot; layout: Layout } {
  const { rules, history = new JobHistory(), budget, batches, jobs, target } = snapshot;
  if (!rules) return { snapshot: spellOutEveryScope(snapshot), layout: ONE_JOB };

  const layout = new ManyJobs(rules, history);
  const named = namedScopes(snapshot);
  const keysOf = (specs: JobSpec[]): Scopes => specs.map(keyOf);
  const every = keysOf(jobsReading(rules, { scopes: [EVERY_SCOPE], listed: [EVERY_SCOPE, ...named] }));

  // Many batches have the same scopes, and a long line is laid out on every event.
  const known = new Map<string, Pick<Batch, 'scopes' | 'estimateSec' | 'estimateIsGuess' | 'isWide'>>();
  function laidOut(batch: Batch): Batch {
    const id = `${batch.scopes} ${batch.listed?.length}`;
    let fields = known.get(id);
    if (!fields) {
      const listed = batch.listed?.length ? named : [EVERY_SCOPE, ...named];
      const head = { ...batch, scopes: keysOf(jobsRequired(rules ?? [], { scopes: batch.scopes, listed })) };
      const own = layout.jobsFor(head.scopes, head);
      const workSec = own.reduce((sum, covers) => sum + layout.estimateSec(covers), 0);
      fields = {
        scopes: head.scopes,
        estimateSec: Math.max(workSec / budget, ...own.map((covers) => layout.chainSec(covers, head))),
        estimateIsGuess: own.some(([key = '']) => history.estimate(key).isGuess),
        isWide: isEvery(batch.scopes),
      };
      known.set(id, fields);
    }
    return { ...batch, ...fields };
  }

  const moves = target.moves.map((move) => ({
    ...move,
    scopes: isEvery(move.scopes) ? every : keysOf(jobsReading(rules, move)),
  }));
  return {
    layout,
    snapshot: {
      ...snapshot,
      batches: batches.map(laidOut),
      target: { ...target, moves },
      jobs: jobs.map((job) => {
        const [key = ''] = job.covers;
        return key.endsWith(FOR_EVERY_SCOPE) ? { ...job, covers: widened(key, every) } : job;
      }),
    },
  };
}

/** Every scope that the snapshot names. A change to `*` touches them all, even one that a later change adds. */
function namedScopes({ batches, jobs, target }: Snapshot): string[] {
  const names = new Set<string>();
  for (const { scopes } of [...batches, ...target.moves]) for (const scope of scopes) names.add(scope);
  for (const { listed = [] } of batches) for (const scope of listed) names.add(scope);
  for (const { covers } of jobs) for (const key of covers) names.add(key.slice(key.lastIndexOf(' ') + 1));
  return [...names].filter((name) => name !== '' && name !== EVERY_SCOPE);
}
