import { jobLabel } from '@landq/contracts';
import {
  coversAll,
  EVERY_SCOPE,
  isChangedBy,
  type JobRule,
  type JobSpec,
  jobsRequired,
  type Reach,
  type Scopes,
  scopesReadBy,
  sharedScope,
} from '@landq/planner';

/** How the tree that a job tested differs from another. */
export type Difference = Scopes | 'same tree';

/** What the gate must know of a job to tell whether it meets a demand. */
export interface Tested {
  covers: Scopes;
  /** It is absent where a build is one job. */
  spec?: JobSpec;
}

/** One pass that a push needs. */
export interface Demand {
  label: string;
  /** The scopes that a change must be built in, for this to be met. */
  scopes: Scopes;
  isFor(job: Tested): boolean;
  isChangedBy(difference: Difference): boolean;
  /** For a demand on `*`: the same demand in one named scope. */
  narrowedTo?(scope: string): Demand;
}

const inScope = (scope: string): Demand => ({
  label: scope === EVERY_SCOPE ? 'this tree' : scope,
  scopes: [scope],
  isFor: ({ covers }) => coversAll(covers, [scope]),
  isChangedBy: (difference) => difference !== 'same tree' && sharedScope(difference, [scope]) !== undefined,
  ...(scope === EVERY_SCOPE && { narrowedTo: inScope }),
});

function ofJob(rule: JobRule, job: JobSpec): Demand {
  const { name, scope, shard } = job;
  return {
    label: jobLabel({ name, scope: scope ?? null, shard: shard ?? null }),
    scopes: rule.reads === 'tree' ? [] : scopesReadBy(rule, job),
    isFor: ({ spec }) =>
      spec?.name === name && spec.shard === shard && (spec.scope === scope || spec.scope === EVERY_SCOPE),
    isChangedBy: (difference) => isChangedBy(rule, job, difference),
    ...(scope === EVERY_SCOPE && { narrowedTo: (named: string) => ofJob(rule, { ...job, scope: named }) }),
  };
}

const ofJobs = (rules: JobRule[], jobs: JobSpec[]): Demand[] =>
  rules.flatMap((rule) => jobs.filter(({ name }) => name === rule.name).map((job) => ofJob(rule, job)));

/** What a diff needs: a pass of each required job, or without `rules` a pass in each of its scopes. */
export function demandsOf(rules: JobRule[] | undefined, reach: Reach | 'same tree'): Demand[] {
  if (reach === 'same tree') return [];
  return rules ? ofJobs(rules, jobsRequired(rules, reach)) : reach.scopes.map(inScope);
}

/** The demands that a job would meet by passing. */
export const demandsMetBy = (rules: JobRule[] | undefined, { covers, spec }: Tested): Demand[] =>
  rules && spec ? ofJobs(rules, [spec]) : covers.map(inScope);
