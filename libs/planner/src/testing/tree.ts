/** A batch or a direct push, with the truth about it that the planner never sees. */
export interface Edit {
  /** Direct pushes count down from -1. */
  id: number;
  scopes: readonly string[];
  breaks?: string;
  /** Undoes what that edit breaks. */
  fixes?: number;
  clash?: { with: number; scope: string };
  /** Will not apply on top of that edit. */
  conflictsWith?: number;
}

export type Tree = readonly Edit[];

export interface Tested {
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

export function agreeIn(a: Tree, b: Tree, scope: string): boolean {
  const content = (tree: Tree): string =>
    String(tree.flatMap((edit) => (affects(edit.scopes, scope) ? [edit.id] : [])).sort());
  return content(a) === content(b);
}

/** The landing gate on whole trees. It shares no code with the planner, so that it can judge it. */
export function gateAdmits(tip: Tree, push: Tree, builds: readonly Tested[]): boolean {
  const next = [...tip, ...push];
  const passed = builds.filter((build) => build.status === 'passed');
  const covering = (build: Tested, scope: string): boolean =>
    (build.covers.includes(scope) || build.covers.includes('*')) && agreeIn(build.tree, next, scope);
  const cancels = (build: Tested, scope: string): boolean =>
    build.status === 'failed' &&
    affects(build.covers, scope) &&
    build.covers.every((covered) => agreeIn(build.tree, next, covered));
  return push.every(
    ({ id, scopes }) =>
      passed.some((build) => build.vouched.includes(id)) &&
      scopes.every(
        (scope) =>
          passed.some((build) => covering(build, scope)) && !builds.some((build) => cancels(build, scope)),
      ),
  );
}
