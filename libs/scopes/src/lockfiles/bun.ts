import { z } from 'zod';
import { Dependencies, parseLooseJson, rangesOf } from '../packages/manifest';
import { link, type Lock, type Locked, locked, without } from './lock';

const Lockfile = z.looseObject({
  workspaces: z.record(z.string(), Dependencies.extend({ name: z.string().default('') })),
  packages: z.record(z.string(), z.array(z.unknown())),
});

/** Reads bun.lock. A package's key is the chain of names that it is installed under, such as `debug/ms`. */
export function readBunLock(text: string): Lock {
  const file = Lockfile.parse(parseLooseJson(text));
  const settings = JSON.stringify(without(file, ['workspaces', 'packages']));
  const lock: Lock = { importers: new Map(), packages: new Map(), settings };

  const nodes: { node: Locked; key: string; lists: Dependencies }[] = [];
  for (const [key, entry] of Object.entries(file.packages)) {
    const node = locked(entry);
    lock.packages.set(key, node);
    nodes.push({
      node,
      key,
      lists: Dependencies.parse(entry.find((part) => typeof part === 'object') ?? {}),
    });
  }
  for (const [folder, lists] of Object.entries(file.workspaces)) {
    const node = locked(lists);
    lock.importers.set(folder, node);
    nodes.push({ node, key: folder === '' ? '' : lists.name, lists });
  }

  function nearest(key: string, name: string): Locked | undefined {
    const found = lock.packages.get(key ? `${key}/${name}` : name);
    return found ?? (key ? nearest(key.replace(/\/?(@[^/]+\/)?[^/]*$/, ''), name) : undefined);
  }
  for (const { node, key, lists } of nodes) link(node, rangesOf(lists), (name) => nearest(key, name));
  return lock;
}
