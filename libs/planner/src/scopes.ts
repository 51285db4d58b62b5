/** A list of scope names, or `['*']` for every scope. */
export type Scopes = readonly string[];

export const EVERY_SCOPE = '*';

export const isEvery = (scopes: Scopes): boolean => scopes.includes(EVERY_SCOPE);

/** Returns a scope that is in both lists, if there is one. Two batches that share a scope conflict. */
export function sharedScope(a: Scopes, b: Scopes): string | undefined {
  if (isEvery(a)) return b[0];
  if (isEvery(b)) return a[0];
  return a.find((scope) => b.includes(scope));
}

export function coversAll(covers: Scopes, scopes: Scopes): boolean {
  return isEvery(covers) || scopes.every((scope) => covers.includes(scope));
}

export function unionOf(...lists: Scopes[]): string[] {
  const scopes = [...new Set(lists.flat())].sort();
  return isEvery(scopes) ? [EVERY_SCOPE] : scopes;
}

/** A set of scopes. It holds the listed scopes, or, if `allBut` is true, every scope except those. */
export interface ScopeSet {
  allBut: boolean;
  scopes: readonly string[];
}

export const NO_SCOPES: ScopeSet = { allBut: false, scopes: [] };
export const ALL_SCOPES: ScopeSet = { allBut: true, scopes: [] };

const minus = (a: Scopes, b: Scopes): string[] => a.filter((scope) => !b.includes(scope));

export function withScopes(set: ScopeSet, scopes: Scopes): ScopeSet {
  if (isEvery(scopes)) return ALL_SCOPES;
  return { ...set, scopes: set.allBut ? minus(set.scopes, scopes) : unionOf(set.scopes, scopes) };
}

export function withoutScopes(set: ScopeSet, scopes: Scopes): ScopeSet {
  if (isEvery(scopes)) return NO_SCOPES;
  return { ...set, scopes: set.allBut ? unionOf(set.scopes, scopes) : minus(set.scopes, scopes) };
}

export function holdsAll(set: ScopeSet, scopes: Scopes): boolean {
  if (isEvery(scopes)) return set.allBut && set.scopes.length === 0;
  return scopes.every((scope) => set.scopes.includes(scope) !== set.allBut);
}
