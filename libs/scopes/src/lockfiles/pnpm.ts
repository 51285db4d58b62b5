import { parseAllDocuments } from 'yaml';
import { z } from 'zod';
import { Ranges } from '../packages/manifest';
import { link, type Lock, type Locked, locked, without } from './lock';

const Pinned = z
  .record(
    z.string(),
    z.object({ version: z.string() }).transform(({ version }) => version),
  )
  .default({});

const Lockfile = z.looseObject({
  lockfileVersion: z.literal('9.0', 'must be 9.0, which pnpm 9 and later write'),
  importers: z.record(
    z.string(),
    z.object({ dependencies: Pinned, devDependencies: Pinned, optionalDependencies: Pinned }),
  ),
  packages: z.record(z.string(), z.unknown()).default({}),
  snapshots: z
    .record(z.string(), z.object({ dependencies: Ranges, optionalDependencies: Ranges }))
    .default({}),
});

/** Reads pnpm-lock.yaml. A snapshot's key is `NAME@VERSION`, followed by its peers and patch in parentheses. */
export function readPnpmLock(text: string): Lock {
  const documents = parseAllDocuments(text, { schema: 'failsafe' }).map((document): unknown => {
    if (document.errors[0]) throw document.errors[0];
    return document.toJS();
  });
  // A document before the last one locks pnpm itself and its plugins, which may affect any package.
  const file = Lockfile.parse(documents.pop());
  // A catalog only repeats what the importers say.
  const settings = JSON.stringify([
    documents,
    without(file, ['importers', 'packages', 'snapshots', 'catalogs']),
  ]);
  const lock: Lock = { importers: new Map(), packages: new Map(), settings };
  function resolve(name: string, version: string): Locked {
    if (version.startsWith('link:')) return locked(version);
    // The version of an alias is a whole key.
    const found = lock.packages.get(`${name}@${version}`) ?? lock.packages.get(version);
    if (!found) throw new Error(`it has no entry for ${name}@${version}`);
    return found;
  }

  const snapshots = Object.entries(file.snapshots).map(([key, snapshot]) => {
    const node = locked([key, file.packages[key.replace(/\(.*/, '')]]);
    lock.packages.set(key, node);
    return { node, snapshot };
  });
  for (const { node, snapshot } of snapshots)
    link(node, { ...snapshot.dependencies, ...snapshot.optionalDependencies }, resolve);
  for (const [folder, lists] of Object.entries(file.importers)) {
    const node = locked(folder);
    link(node, { ...lists.devDependencies, ...lists.dependencies, ...lists.optionalDependencies }, resolve);
    lock.importers.set(folder === '.' ? '' : folder, node);
  }
  return lock;
}
