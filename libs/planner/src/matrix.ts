import { coversAll, EVERY_SCOPE, isEvery, type Scopes, sharedScope } from './scopes';

/** What the config says of one entry of `jobs`, as far as planning goes. */
export interface JobRule {
  name: string;
  /** It runs once for each affected scope, or reads the whole tree, or reads the listed scopes together. */
  reads: 'each-scope' | 'tree' | Scopes;
  /** With `each-scope`: the only scopes that get a job. */
  only?: Scopes;
  shards?: number;
  /** The names of the jobs that must pass before it starts. */
  needs?: readonly string[];
}

/** One job that a rule gives. Its scope is `*` where the scopes cannot be listed. */
export interface JobSpec {
  name: string;
  scope?: string;
  /** Counted from 1. */
  shard?: number;
}

/** What a diff affects. If that is every scope, `listed` may give their names. */
export interface Reach {
  scopes: Scopes;
  listed?: Scopes;
}

/** Names a job across builds. Neither a job's name nor a scope's can hold a space. */
export const keyOf = ({ name, scope, shard }: JobSpec): string => `${name} ${shard ?? ''} ${scope ?? ''}`;

export function specOf(key: string): JobSpec {
  const [name = '', shard, scope] = key.split(' ');
  return { name, scope: scope || undefined, shard: shard ? Number(shard) : undefined };
}

function jobsOfRule({ name, reads, only, shards }: JobRule, { scopes, listed }: Reach): JobSpec[] {
  const isRead = typeof reads === 'string' || sharedScope(scopes, reads) !== undefined;
  const affected = isEvery(scopes) && listed?.length ? listed : scopes;
  const names = only?.filter((scope) => coversAll(scopes, [scope])) ?? affected;
  const each = reads === 'each-scope' ? names : isRead ? [undefined] : [];
  const numbers = shards ? Array.from({ length: shards }, (_, index) => index + 1) : [undefined];
  return each.flatMap((scope) => numbers.map((shard) => ({ name, scope, shard })));
}

/** The jobs whose content a diff changes. */
export const jobsReading = (rules: readonly JobRule[], reach: Reach): JobSpec[] =>
  rules.flatMap((rule) => jobsOfRule(rule, reach));

/** The jobs that a change must pass. One that no job reads runs them all, so that nothing lands untested. */
export function jobsRequired(rules: readonly JobRule[], reach: Reach): JobSpec[] {
  const jobs = jobsReading(rules, reach);
  return jobs.length > 0 ? jobs : jobsReading(rules, { scopes: [EVERY_SCOPE] });
}

/** The scopes that a job is told to test. */
export function scopesReadBy({ reads }: JobRule, { scope }: JobSpec): Scopes {
  return typeof reads === 'string' ? [scope ?? EVERY_SCOPE] : reads;
}

/** Whether a diff changes what a job reads. A job on the whole tree also sees the files that affect no scope. */
export const isChangedBy = (rule: JobRule, job: JobSpec, diff: Scopes | 'same tree'): boolean =>
  diff !== 'same tree' && (rule.reads === 'tree' || sharedScope(scopesReadBy(rule, job), diff) !== undefined);

/** What `Target.green` gains when a diff lands, or loses when it is pushed directly. */
export const coveredBy = (rules: readonly JobRule[] | undefined, scopes: Scopes): Scopes =>
  !rules || isEvery(scopes) ? scopes : jobsReading(rules, { scopes }).map(keyOf);
