/** A batch or a direct push, with what it really breaks, which the planner never sees. */
export interface Edit {
  /** A direct push has a negative ID. */
  id: number;
  scopes: readonly string[];
  /** The scope in which this edit makes a build fail. */
  breaks?: string;
  /** The ID of an edit whose breakage this one repairs. */
  fixes?: number;
  /** A build of `scope` fails if it contains both this edit and the edit `with`. */
  clash?: { with: number; scope: string };
  /** The ID of an edit on top of which this one does not apply. */
  conflictsWith?: number;
  /** CI gives no verdict on a build that adds this edit. */
  hangs?: boolean;
  /** The remote refuses a push that holds this edit. */
  isUnwelcome?: boolean;
}

export type Tree = readonly Edit[];

export interface TestedTree {
  tree: Tree;
  covers: readonly string[];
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
export function gateAdmits(tip: Tree, push: Tree, builds: readonly TestedTree[]): boolean {
  const next = [...tip, ...push];
  const passed = builds.filter((build) => build.status === 'passed');
  const covering = (build: TestedTree, scope: string): boolean =>
    (build.covers.includes(scope) || build.covers.includes('*')) && sameContentIn(build.tree, next, scope);
  const cancels = (build: TestedTree, scope: string): boolean =>
    build.status === 'failed' &&
    affects(build.covers, scope) &&
    build.covers.every((covered) => sameContentIn(build.tree, next, covered));
  // Everything is each scope that has a name, and one that no edit names.
  const named = [...next, ...builds.flatMap(({ tree }) => tree)].flatMap(({ scopes }) => scopes);
  const everything = [...new Set(named.filter((scope) => scope !== '*')), 'unnamed'];

  return push.every(
    ({ id, scopes }) =>
      passed.some((build) => build.vouched.includes(id)) &&
      (scopes.includes('*') ? everything : scopes).every(
        (scope) =>
          passed.some((build) => covering(build, scope)) && !builds.some((build) => cancels(build, scope)),
      ),
  );
}
