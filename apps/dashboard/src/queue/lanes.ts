import type { RequestView } from '@landq/contracts';

export interface Lane {
  /** The key stays the same as long as the lane keeps its alphabetically first scope. */
  key: string;
  /** The most used scope is first. The list is empty for requests whose scopes are not known yet. */
  scopes: string[];
  requests: RequestView[];
}

/**
 * Requests that share a scope, directly or through others, are one lane. Those that affect every scope get
 * their own, since they would otherwise join all lanes into one. Lanes are in the order of their first requests.
 */
export function lanesOf(line: RequestView[]): Lane[] {
  // This is a union-find: scopes that are in the same lane lead to the same root.
  const parents = new Map<string, string>();
  function rootOf(scope: string): string {
    let root = scope;
    while (parents.has(root)) root = parents.get(root) as string;
    if (root !== scope) parents.set(scope, root);
    return root;
  }
  for (const { scopes } of line) {
    const [first, ...others] = [...new Set(scopes?.map(rootOf))].sort();
    for (const other of others) parents.set(other, first as string);
  }

  const lanes = new Map<string, { requests: RequestView[]; uses: Map<string, number> }>();
  for (const request of line) {
    const key = rootOf(request.scopes?.[0] ?? '');
    const lane = lanes.get(key) ?? { requests: [] as RequestView[], uses: new Map<string, number>() };
    lanes.set(key, lane);
    lane.requests.push(request);
    for (const scope of request.scopes ?? []) lane.uses.set(scope, (lane.uses.get(scope) ?? 0) + 1);
  }
  return [...lanes].map(([key, { requests, uses }]) => ({
    key,
    scopes: [...uses].sort(([, a], [, b]) => b - a).map(([scope]) => scope),
    requests,
  }));
}
