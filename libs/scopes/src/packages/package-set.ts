import { posix } from 'node:path';
import type { Clone } from '@landq/git';
import { LRUCache } from 'lru-cache';
import picomatch from 'picomatch';
import { parse } from 'yaml';
import { z } from 'zod';
import { editsBetween } from '../edits';
import { Manifest, parseBlob, readManifest } from './manifest';
/** The packages of an npm, pnpm, Yarn or Bun workspace at one commit. */
export interface PackageSet {
  /** Each package's manifest by its folder. The top folder is `''`. */
  manifests: Map<string, Manifest>;
  /** Each package's name by its folder, without the top one. A package with no name goes by its folder. */
  names: Map<string, string>;
  /** The blob of each manifest, workspace file and Turborepo file, by path. */
  blobs: Map<string, string>;
}

const EMPTY_TREE = '4b825dc642cb6eb9a060e54bf8d69288fbee4904';
const FILES = [
  ':(glob)**/package.json',
  ':(glob)**/turbo.json',
  ':(glob)**/turbo.jsonc',
  'pnpm-workspace.yaml',
];

const PnpmWorkspace = z.object({ packages: z.array(z.string()).default([]) }).nullable();

function matcherOf(globs: string[]): (folder: string) => boolean {
  const plain = (glob: string): string => posix.normalize(glob).replace(/\/$/, '');
  const included = globs.filter((glob) => !glob.startsWith('!')).map(plain);
  const excluded = globs.filter((glob) => glob.startsWith('!')).map((glob) => plain(glob.slice(1)));
  return picomatch(included, { dot: true, ignore: [...excluded, '**/node_modules/**'] });
}

async function load(clone: Clone, commit: string): Promise<PackageSet> {
  const files = await editsBetween(clone, EMPTY_TREE, commit, FILES);
  const blobs = new Map(files.flatMap(({ path, after }) => (after ? [[path, after]] : [])));
  const [top, pnpm] = [blobs.get('package.json'), blobs.get('pnpm-workspace.yaml')];
  const root = top ? await readManifest(clone, 'package.json', top) : Manifest.parse({});
  const globs = pnpm
    ? (await parseBlob(clone, 'pnpm-workspace.yaml', pnpm, (text) => PnpmWorkspace.parse(parse(text))))
        ?.packages
    : root.workspaces;

  const isPackage = matcherOf(globs ?? []);
  const manifests = new Map([['', root]]);
  const names = new Map<string, string>();
  for (const [path, blob] of blobs) {
    const folder = posix.dirname(path);
    if (!path.endsWith('/package.json') || !isPackage(folder)) continue;
    const manifest = await readManifest(clone, path, blob);
    manifests.set(folder, manifest);
    names.set(folder, manifest.name ?? folder);
  }
  return { manifests, names, blobs };
}

const loaded = new LRUCache<string, PackageSet>({ max: 64 });

/** Reads the workspace from git's objects. Nothing is checked out or run. */
export async function packageSetAt(clone: Clone, commit: string): Promise<PackageSet> {
  const tree = await clone.treeOf(commit);
  const packages = loaded.get(tree) ?? (await load(clone, tree));
  loaded.set(tree, packages);
  return packages;
}
