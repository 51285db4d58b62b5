import { createHash } from 'node:crypto';
import { constants, lstatSync } from 'node:fs';
import { lstat, mkdir, readFile, readlink, symlink, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { TransientFault } from '@landq/faults';
import { type Clone, git } from '@landq/git';
import picomatch from 'picomatch';

/** The tracked files that a set-up sees, with their content or a link's target. */
export type KeyFiles = { path: string; mode: number; content: Buffer }[];

function keyMatcher(globs: string[]): (path: string) => boolean {
  const matches = picomatch(globs, { dot: true });
  // A glob that names a folder stands for everything in it.
  const isKey = (path: string): boolean => matches(path) || (dirname(path) !== '.' && isKey(dirname(path)));
  return isKey;
}

/** Lists a commit's key files with no checkout. `id` is that of the file's blob. */
export async function listKeyBlobs(
  clone: Clone,
  commit: string,
  globs: string[],
): Promise<{ path: string; mode: number; id: string }[]> {
  const isKey = keyMatcher(globs);
  const listing = await clone.git(['ls-tree', '-r', '-z', commit]);
  return listing.split('\0').flatMap((entry) => {
    const [, mode = '', id = '', path] = /^(\d+) blob (\w+)\t(.*)/s.exec(entry) ?? [];
    // A crafted tree may name a path that git would refuse to check out.
    const isWanted = path && isKey(path) && !path.split('/').includes('..');
    return isWanted ? { path, mode: parseInt(mode, 8), id } : [];
  });
}

/** `folders` are a checkout's layers, topmost first, or the one folder of a whole checkout. */
export async function readKeyFiles(folders: string[], globs: string[]): Promise<KeyFiles> {
  const files: KeyFiles = [];
  const isKey = keyMatcher(globs);
  // Only a whole checkout has submodules.
  const recurse = folders.length === 1 ? ['--recurse-submodules'] : [];
  const tracked = await git(['--git-dir=.git', 'ls-files', '-z', ...recurse], { cwd: folders[0] });
  for (const path of tracked.split('\0').filter((name) => name && isKey(name))) {
    const file = folders
      .map((folder) => join(folder, path))
      .find((one) => lstatSync(one, { throwIfNoEntry: false }));
    if (!file) throw new TransientFault(`the checkout has lost ${path}`);
    const stats = await lstat(file);
    if (stats.isDirectory()) continue;
    const content = await (stats.isSymbolicLink() ? readlink(file, 'buffer') : readFile(file));
    files.push({ path, mode: stats.mode, content });
  }
  return files;
}

export async function writeKeyFiles(dir: string, files: KeyFiles): Promise<void> {
  for (const { path, mode, content } of files) {
    const file = join(dir, path);
    await mkdir(dirname(file), { recursive: true });
    const isLink = (mode & constants.S_IFMT) === constants.S_IFLNK;
    await (isLink ? symlink(content, file) : writeFile(file, content, { mode }));
  }
}

/** Hashes the files, the platform and the `settings` that a set-up's result depends on. */
export function keyOf(files: KeyFiles, settings: unknown): string {
  // Native packages are built for one system and one version of Node's ABI.
  const platform = [process.platform, process.arch, process.versions.modules];
  const listing = files.map(({ path, mode, content }) => [path, mode, content.length]);
  const hash = createHash('sha256').update(JSON.stringify([settings, platform, listing]));
  for (const { content } of files) hash.update(content);
  return hash.digest('hex');
}
