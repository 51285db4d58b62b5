import { posix } from 'node:path';
import type { Clone } from '@landq/git';
import { LRUCache } from 'lru-cache';
import picomatch from 'picomatch';
import { parse } from 'yaml';
import { z } from 'zod';
import { filesAt } from '../edits';
import { prefixesOf } from '../graph';
import { Dependencies, Manifest, MANIFEST_PARSERS, parseBlob, readManifest } from './manifest';

/** The packages of an npm, pnpm, Yarn or Bun workspace at one commit. */
export interface PackageSet {
  tree: string;
  /** Each package's manifest by its folder. The top folder is `''`. */
  manifests: Map<string, Manifest>;
  /** Each package's name by its folder, without the top one. A package with no name goes by its folder. */
  names: Map<string, string>;
  /** The blob of each manifest, and of each file with a tool's settings, by path. */
  blobs: Map<string, string>;
  /** Each override or resolution, as what it replaces and the range that it puts there. */
  overrides: [string, string][];
  /** The dependencies that Yarn's `packageExtensions` add to packages. Its lockfile leaves them out. */
  extensions: [string, Dependencies][];
}

const FILES = [
  ...[...Object.keys(MANIFEST_PARSERS), 'turbo.json', 'turbo.jsonc', '[jt]sconfig*.json'].map(
    (name) => `:(glob)**/${name}`,
  ),
  'pnpm-workspace.yaml',
  '.yarnrc.yml',
  'yarn.lock',
  'package-lock.json',
  'bun.lock',
];

/** npm nests the overrides that apply beneath one package. */
const rangesIn = (overrides: unknown): [string, string][] =>
  Object.entries(overrides ?? {}).flatMap(([selector, value]): [string, string][] =>
    typeof value === 'string' ? [[selector, value]] : rangesIn(value),
  );

const Overrides = z.object({ overrides: z.unknown().optional() });
const PnpmWorkspace = Overrides.extend({ packages: z.array(z.string()).default([]) });
const YarnSettings = z.object({ packageExtensions: z.record(z.string(), Dependencies).default({}) });

/** Tells the folders of a workspace's packages, given its globs. */
export function workspaceMatcher(parent: string, globs: string[]): (folder: string) => boolean {
  const plain = (glob: string): string => posix.join(parent, glob).replace(/\/$/, '');
  const included = globs.filter((glob) => !glob.startsWith('!')).map(plain);
  const excluded = globs.filter((glob) => glob.startsWith('!')).map((glob) => plain(glob.slice(1)));
  return picomatch(included, { dot: true, ignore: [...excluded, '**/node_modules/**'] });
}

/** Only Yarn 2 and later look for workspaces inside a workspace. */
async function hasNestedWorkspaces(clone: Clone, blobs: Map<string, string>): Promise<boolean> {
  const lock = blobs.get('yarn.lock');
  if (blobs.has('pnpm-workspace.yaml')) return false;
  if (!lock) return !blobs.has('package-lock.json') && !blobs.has('bun.lock');
  return clone.remember(
    `is Yarn 2 ${lock}`,
    async () => !(await clone.read('blob', lock)).includes('# yarn lockfile v1'),
  );
}

async function load(clone: Clone, tree: string): Promise<PackageSet> {
  const blobs = await filesAt(clone, tree, FILES);
  async function settingsIn<T>(path: string, schema: z.ZodType<T>): Promise<T | undefined> {
    const blob = blobs.get(path);
    return blob ? parseBlob(clone, path, blob, (text) => schema.parse(parse(text) ?? {})) : undefined;
  }
  const pnpm = await settingsIn('pnpm-workspace.yaml', PnpmWorkspace);
  const yarn = await settingsIn('.yarnrc.yml', YarnSettings);

  async function manifestIn(folder: string): Promise<Manifest | undefined> {
    for (const name of pnpm ? Object.keys(MANIFEST_PARSERS) : ['package.json']) {
      const path = posix.join(folder, name);
      const blob = blobs.get(path);
      if (blob) return readManifest(clone, path, blob);
    }
    return undefined;
  }
  const root = (await manifestIn('')) ?? Manifest.parse({});

  const matchers = [workspaceMatcher('.', pnpm?.packages ?? root.workspaces ?? [])];
  const manifests = new Map([['', root]]);
  const names = new Map<string, string>();
  // Sorting puts a workspace before those inside it.
  for (const folder of new Set([...blobs.keys()].map((path) => posix.dirname(path)).sort())) {
    const manifest =
      folder !== '.' && matchers.some((matches) => matches(folder)) && (await manifestIn(folder));
    if (!manifest) continue;
    manifests.set(folder, manifest);
    names.set(folder, manifest.name ?? folder);
    if (manifest.workspaces && (await hasNestedWorkspaces(clone, blobs)))
      matchers.push(workspaceMatcher(folder, manifest.workspaces));
  }
  const overrides = [
    root.resolutions,
    root.overrides,
    Overrides.safeParse(root.pnpm).data?.overrides,
    pnpm?.overrides,
  ];
  const extensions = Object.entries(yarn?.packageExtensions ?? {});
  return { tree, manifests, names, blobs, overrides: overrides.flatMap(rangesIn), extensions };
}

/** The folder of the innermost package that holds a path. */
export const folderOwning = ({ names }: PackageSet, path: string): string | undefined =>
  prefixesOf(path).find((folder) => names.has(folder));

const loaded = new LRUCache<string, PackageSet>({ max: 64 });

/** Reads the workspace from git's objects. Nothing is checked out or run. */
export async function packageSetAt(clone: Clone, commit: string): Promise<PackageSet> {
  const tree = await clone.treeOf(commit);
  const packages = loaded.get(tree) ?? (await load(clone, tree));
  loaded.set(tree, packages);
  return packages;
}
