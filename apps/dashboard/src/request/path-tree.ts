import type { BuildView } from '@landq/contracts';

/** A node of the tree: consecutive requests that all the paths through it have in common. */
export interface PathSegment {
  requests: string[];
  /** The builds whose paths end here. */
  builds: BuildView[];
  next: PathSegment[];
}

function groupsOf(
  builds: BuildView[],
  keyOf: (build: BuildView) => string | undefined,
): [string, BuildView[]][] {
  const groups = new Map<string, BuildView[]>();
  for (const build of builds) {
    const key = keyOf(build);
    if (key) groups.set(key, [...(groups.get(key) ?? []), build]);
  }
  return [...groups];
}

function segmentFrom(builds: BuildView[], from: number): PathSegment {
  const path = builds[0]?.requests ?? [];
  let to = from;
  while (to < path.length && builds.every(({ requests }) => requests[to] === path[to])) to++;
  return {
    requests: path.slice(from, to),
    builds: builds.filter(({ requests }) => requests.length === to),
    next: groupsOf(builds, ({ requests }) => requests[to]).map(([, group]) => segmentFrom(group, to)),
  };
}

/** Returns a tree for each commit of the target that was built on. Paths fork where their guesses differ. */
export const pathTrees = (builds: BuildView[]): [targetSha: string, PathSegment][] =>
  groupsOf(builds, ({ targetSha }) => targetSha).map(([sha, group]) => [sha, segmentFrom(group, 0)]);
