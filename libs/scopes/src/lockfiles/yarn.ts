import { parseSyml } from '@yarnpkg/parsers';
import { z } from 'zod';
import { Dependencies, type Manifest, rangesOf } from '../packages/manifest';
import { link, type Lock, type Locked, locked } from './lock';
const Entry = Dependencies.extend({ resolution: z.string().optional() });

/** Reads yarn.lock. Its keys list `NAME@RANGE`. Yarn 1 leaves the workspace's packages out, so their manifests are used. */
export function readYarnLock(text: string, manifests: Map<string, Manifest>): Lock {
  const { __metadata: metadata, ...file } = parseSyml(text) as Record<string, unknown>;
  const lock: Lock = {
    importers: new Map(),
    packages: new Map(),
    settings: JSON.stringify(metadata ?? null),
  };
  const resolve = (name: string, range: string): Locked | undefined =>
    lock.packages.get(`${name}@${range}`) ?? lock.packages.get(`${name}@npm:${range}`);

  const nodes: [Locked, Dependencies][] = [];
  for (const [keys, entry] of Object.entries(z.record(z.string(), Entry).parse(file))) {
    const node = locked(entry);
    const folder = /@workspace:(.*)/.exec(entry.resolution ?? '')?.[1];
    if (folder) lock.importers.set(folder === '.' ? '' : folder, node);
    else for (const key of keys.split(/, */)) lock.packages.set(key, node);
    nodes.push([node, entry]);
  }
  for (const [folder, manifest] of metadata ? [] : manifests) {
    const node = locked(folder);
    lock.importers.set(folder, node);
    nodes.push([node, manifest]);
  }
  for (const [node, lists] of nodes) link(node, rangesOf(lists), resolve);
  return lock;
}
