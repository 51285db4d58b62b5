import { parseSyml } from '@yarnpkg/parsers';
import { z } from 'zod';
import { Dependencies, nameInSelector, rangesOf } from '../packages/manifest';
import type { PackageSet } from '../packages/package-set';
import { link, type Lock, type Locked, locked } from './lock';

const Entry = Dependencies.extend({ resolution: z.string().optional() });

const nameIn = (key: string): string => /^@?[^@]*/.exec(key)?.[0] ?? key;

/** Reads yarn.lock. Its keys list `NAME@RANGE`. Yarn 1 leaves the workspace's packages out, so their manifests are used. */
export function readYarnLock(text: string, { manifests, names, overrides, extensions }: PackageSet): Lock {
  const { __metadata: metadata, ...file } = parseSyml(text) as Record<string, unknown>;
  const lock: Lock = {
    importers: new Map(),
    packages: new Map(),
    settings: JSON.stringify(metadata ?? null),
  };

  const nodes: { node: Locked; name?: string; lists: Dependencies }[] = [];
  for (const [keys, entry] of Object.entries(z.record(z.string(), Entry).parse(file))) {
    const node = locked(entry);
    const folder = /@workspace:(.*)/.exec(entry.resolution ?? '')?.[1];
    if (folder) lock.importers.set(folder === '.' ? '' : folder, node);
    else for (const key of keys.split(/, */)) lock.packages.set(key, node);
    nodes.push({ node, name: nameIn(entry.resolution ?? keys), lists: entry });
  }
  for (const [folder, manifest] of metadata ? [] : manifests) {
    const node = locked(folder);
    lock.importers.set(folder, node);
    nodes.push({ node, lists: manifest });
  }

  // The file does not say where a resolution, a patch or a catalog leads, so such a range stands for every entry of its name.
  const everyEntry = new Map<string, Locked>();
  const redirected = new Set(overrides.map(([selector]) => nameInSelector(selector)));
  for (const [key, node] of lock.packages) {
    const name = nameIn(key);
    const group = everyEntry.get(name) ?? locked(name);
    group.dependencies.set(key, node);
    everyEntry.set(name, group);
    if (key.startsWith(`${name}@patch:`)) redirected.add(name);
  }
  const exact = (name: string, range: string): Locked | undefined =>
    lock.packages.get(`${name}@${range}`) ?? lock.packages.get(`${name}@npm:${range}`);
  const local = new Set([...names.values(), manifests.get('')?.name]);

  function resolve(name: string, range: string): Locked | undefined {
    if (redirected.has(name)) return everyEntry.get(name);
    const found = exact(name, range);
    if (found || range.startsWith('workspace:')) return found;
    if (everyEntry.has(name) || local.has(name)) return everyEntry.get(name);
    throw new Error(`it has no entry for ${name}@${range}`);
  }

  for (const { node, name, lists } of nodes) {
    // A peer is installed by whoever depends on the package, and may be missing.
    link(node, lists.peerDependencies, exact);
    link(node, rangesOf({ ...lists, peerDependencies: {} }), resolve);
    for (const [selector, added] of extensions)
      if (nameIn(selector) === name) link(node, rangesOf(added), (its) => everyEntry.get(its));
  }
  return lock;
}
