import type { Lock, Locked } from './lock';

/** The names of the direct dependencies that resolve differently, by the folder of the package that has them. */
export type ChangedDependencies = Map<string, string[]>;

/** A package of the workspace, with the installed packages that it imports without listing them. */
export interface Borrower {
  folder: string;
  unlisted: string[];
}

/** Compares two packages and all that they depend on, wherever each is installed. */
function comparer(): (a: Locked | undefined, b: Locked | undefined) => boolean {
  const knownSame = new Map<Locked, Locked>();
  return (first, second) => {
    const pairs = [[first, second] as const];
    const seen = new Map<Locked, Set<Locked>>();
    for (const [a, b] of pairs) {
      if (!a || !b || a.content !== b.content || a.dependencies.size !== b.dependencies.size) return false;
      if (knownSame.get(a) === b || seen.get(a)?.has(b)) continue;
      seen.set(a, (seen.get(a) ?? new Set<Locked>()).add(b));
      for (const [name, dependency] of a.dependencies) pairs.push([dependency, b.dependencies.get(name)]);
    }
    for (const [a, others] of seen) for (const b of others) knownSame.set(a, b);
    return true;
  };
}

/** The keys of the packages that no importer leads to, such as an override's. */
function unreachedKeys({ importers, packages }: Lock): string[] {
  const reached = new Set(importers.values());
  for (const { dependencies } of reached)
    for (const dependency of dependencies.values()) reached.add(dependency);
  return [...packages].flatMap(([key, node]) => (reached.has(node) ? [] : [key]));
}

/** Every copy of a package, in a fixed order. Any of them may be the one that is hoisted. */
function copiesByName({ importers, packages }: Lock): Map<string, Set<Locked>> {
  const copies = new Map<string, Set<Locked>>();
  for (const { dependencies } of [...importers.values(), ...packages.values()])
    for (const [name, node] of dependencies)
      copies.set(name, (copies.get(name) ?? new Set<Locked>()).add(node));
  return copies;
}

/** Finds whose resolved dependencies differ between two locks. It throws if a difference could affect anybody. */
export function compareLocks(before: Lock, after: Lock, borrowers: Borrower[]): ChangedDependencies {
  if (before.settings !== after.settings) throw new Error('its settings changed');
  const isSame = comparer();
  for (const key of [...unreachedKeys(before), ...unreachedKeys(after)]) {
    if (!isSame(before.packages.get(key), after.packages.get(key)))
      throw new Error(`${key} changed, and it does not say who uses that`);
  }

  const changed: ChangedDependencies = new Map();
  for (const folder of new Set([...before.importers.keys(), ...after.importers.keys()])) {
    const [old, present] = [before.importers.get(folder), after.importers.get(folder)];
    const names = new Set([...(old?.dependencies.keys() ?? []), ...(present?.dependencies.keys() ?? [])]);
    const differing = [...names].filter(
      (name) => !isSame(old?.dependencies.get(name), present?.dependencies.get(name)),
    );
    if (differing.length > 0 || old?.content !== present?.content) changed.set(folder, differing);
  }

  const [oldCopies, newCopies] = [copiesByName(before), copiesByName(after)];
  const changedDirectly = new Set([...changed.values()].flat());
  function mayDiffer(name: string): boolean {
    const [old, present] = [[...(oldCopies.get(name) ?? [])], [...(newCopies.get(name) ?? [])]];
    if (changedDirectly.has(name) || old.length !== present.length) return true;
    return old.some((copy, at) => !isSame(copy, present[at]));
  }
  for (const { folder, unlisted } of borrowers) {
    // The top package's copy is the one that is found, and a change to it is reported for the top.
    const differing = unlisted.filter(
      (name) => !after.importers.get('')?.dependencies.has(name) && mayDiffer(name),
    );
    if (differing.length > 0) changed.set(folder, [...(changed.get(folder) ?? []), ...differing]);
  }
  return changed;
}
