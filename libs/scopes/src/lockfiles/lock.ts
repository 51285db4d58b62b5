/** One installed package, or one package of the workspace. */
export interface Locked {
  /** Everything that the lockfile says about its content, such as its version and checksum. */
  content: string;
  /** What each of its dependencies resolves to, by name. One that is not installed is absent. */
  dependencies: Map<string, Locked>;
}

/** What a lockfile says, whichever package manager wrote it. */
export interface Lock {
  /** The workspace's packages by folder. The top folder is `''`. */
  importers: Map<string, Locked>;
  /** Every other package, by the lockfile's own key. */
  packages: Map<string, Locked>;
  /** All else in the file. It may affect any package. */
  settings: string;
}

export const locked = (content: unknown): Locked => ({
  content: JSON.stringify(content),
  dependencies: new Map(),
});

/** Fills in the dependencies that `resolve` finds. */
export function link(
  from: Locked,
  ranges: Record<string, string>,
  resolve: (name: string, range: string) => Locked | undefined,
): void {
  for (const [name, range] of Object.entries(ranges)) {
    const found = resolve(name, range);
    if (found) from.dependencies.set(name, found);
  }
}

export const without = (value: object, keys: readonly string[]): object =>
  Object.fromEntries(Object.entries(value).filter(([key]) => !keys.includes(key)));
