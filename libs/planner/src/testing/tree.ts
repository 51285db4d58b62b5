/** A batch or a direct push, with what it really breaks, which the planner never sees. */
export interface Edit {
  /** A direct push has a negative ID. */
  id: number;
  scopes: readonly string[];
  /** The scope in which this edit makes a job fail. */
  breaks?: string;
  /** The ID of an edit whose breakage this one repairs. */
  fixes?: number;
  /** A job of `scope` fails if it contains both this edit and the edit `with`. */
  clash?: { with: number; scope: string };
  /** The ID of an edit on top of which this one does not apply. */
  conflictsWith?: number;
  /** CI gives no verdict on a job that adds this edit. */
  hangs?: boolean;
  /** The remote refuses a push that holds this edit. */
  isUnwelcome?: boolean;
}

export type Tree = readonly Edit[];

/** A job of the config's `jobs`, and the scopes that it reads. A job on the whole tree reads `*`. */
export interface ModelRule {
  name: string;
  reads: 'each-scope' | 'tree' | readonly string[];
  shards?: number;
  needs?: readonly string[];
}

export interface TestedTree {
  tree: Tree;
  /** The scopes that it really tests. */
  tests: readonly string[];
  /** Which of the config's jobs it is. */
  spec?: { name: string; scope?: string; shard?: number };
  vouched: readonly number[];
  status: string;
}

export const affects = (scopes: readonly string[], scope: string): boolean =>
  scopes.some((own) => own === scope || own === '*' || scope === '*');

export const holds = (tree: Tree, id: number | undefined): boolean => tree.some((edit) => edit.id === id);

export function isBroken(tree: Tree, covers: readonly string[]): boolean {
  return tree.some(
    ({ id, breaks, clash }) =>
      (breaks !== undefined && affects(covers, breaks) && !tree.some((edit) => edit.fixes === id)) ||
      (clash !== undefined && affects(covers, clash.scope) && holds(tree, clash.with)),
  );
}

function sameContentIn(a: Tree, b: Tree, scope: string): boolean {
  const content = (tree: Tree): string =>
    tree
      .flatMap((edit) => (affects(edit.scopes, scope) ? [edit.id] : []))
      .sort()
      .join();
  return content(a) === content(b);
}

/** Models the landing gate on whole trees. It shares no code with the planner, so that it can check it. */
export function gateAdmits(tip: Tree, push: Tree, jobs: readonly TestedTree[]): boolean {
  const next = [...tip, ...push];
  const passed = jobs.filter((job) => job.status === 'passed');
  const covering = (job: TestedTree, scope: string): boolean =>
    (job.tests.includes(scope) || job.tests.includes('*')) && sameContentIn(job.tree, next, scope);
  const cancels = (job: TestedTree, scope: string): boolean =>
    job.status === 'failed' &&
    affects(job.tests, scope) &&
    job.tests.every((covered) => sameContentIn(job.tree, next, covered));
  // Everything is each scope that has a name, and one that no edit names.
  const named = [...next, ...jobs.flatMap(({ tree }) => tree)].flatMap(({ scopes }) => scopes);
  const everything = [...new Set(named.filter((scope) => scope !== '*')), 'unnamed'];

  return push.every(
    ({ id, scopes }) =>
      passed.some((job) => job.vouched.includes(id)) &&
      (scopes.includes('*') ? everything : scopes).every(
        (scope) => passed.some((job) => covering(job, scope)) && !jobs.some((job) => cancels(job, scope)),
      ),
  );
}

/** Models the gate for a config with `jobs`. `listed` has every scope's name, or is `['*']` if they cannot be listed. */
export function gateAdmitsJobs(
  tip: Tree,
  push: Tree,
  jobs: readonly TestedTree[],
  { rules, listed }: { rules: readonly ModelRule[]; listed: readonly string[] },
): boolean {
  const next = [...tip, ...push];
  const named = [...new Set(next.flatMap(({ scopes }) => scopes))].filter((scope) => scope !== '*');
  const sameIn = (job: TestedTree, reads: readonly string[] | 'tree'): boolean =>
    reads === 'tree'
      ? job.tree.length === next.length && job.tree.every(({ id }) => holds(next, id))
      : reads.every((scope) => sameContentIn(job.tree, next, scope));

  function hasPassed(edit: Edit, { name, reads, shards = 0 }: ModelRule, scope?: string): boolean {
    const read = reads === 'each-scope' ? [String(scope)] : reads;
    return Array.from({ length: Math.max(1, shards) }, (_, at) => (shards ? at + 1 : undefined)).every(
      (shard) => {
        const own = jobs.filter(
          ({ spec }) =>
            spec?.name === name && spec.shard === shard && (spec.scope === scope || spec.scope === '*'),
        );
        const passed = own.filter(({ status }) => status === 'passed');
        return (
          passed.some(({ vouched }) => vouched.includes(edit.id)) && passed.some((job) => sameIn(job, read))
        );
      },
    );
  }

  return push.every((edit) => {
    const wide = listed.includes('*') ? [...named, 'unnamed'] : listed;
    const scopes = edit.scopes.includes('*') ? wide : edit.scopes;
    const reading = rules.filter(
      ({ reads }) => typeof reads === 'string' || reads.some((scope) => affects(edit.scopes, scope)),
    );
    return (reading.length > 0 ? reading : rules).every((rule) =>
      rule.reads === 'each-scope'
        ? scopes.every((scope) => hasPassed(edit, rule, scope))
        : hasPassed(edit, rule),
    );
  });
}
