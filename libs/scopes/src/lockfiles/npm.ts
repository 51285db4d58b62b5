import { posix } from 'node:path';
import { z } from 'zod';
import { Dependencies, rangesOf } from '../packages/manifest';
import { link, type Lock, locked, type Locked, without } from './lock';

const Lockfile = z.looseObject({
  packages: z.record(z.string(), Dependencies, 'is missing, as in the format of npm 6'),
});

/** These say who needs a package, and not what it is. */
const FLAGS = ['dev', 'optional', 'devOptional', 'peer', 'extraneous'];

/** Reads package-lock.json. Its keys are folders, and a name resolves as in Node: in the nearest `node_modules`. */
export function readNpmLock(text: string): Lock {
  const file = Lockfile.parse(JSON.parse(text));
  // Version 2 repeats every package under `dependencies`, for npm 6.
  const settings = JSON.stringify(without(file, ['packages', 'dependencies']));
  const lock: Lock = { importers: new Map(), packages: new Map(), settings };
  const isInstalled = (folder: string): boolean => /(^|\/)node_modules\//.test(folder);

  const entries = Object.entries(file.packages).map(([folder, entry]) => {
    const node = locked(without(entry, FLAGS));
    (isInstalled(folder) ? lock.packages : lock.importers).set(folder, node);
    return { folder, entry, node };
  });
  function nearest(folder: string, name: string): Locked | undefined {
    const found = lock.packages.get(posix.join(folder, 'node_modules', name));
    return found ?? (posix.dirname(folder) === folder ? undefined : nearest(posix.dirname(folder), name));
  }
  for (const { folder, entry, node } of entries) link(node, rangesOf(entry), (name) => nearest(folder, name));
  return lock;
}
