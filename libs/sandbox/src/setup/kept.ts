import {
  chmod,
  lstat,
  mkdir,
  mkdtemp,
  readFile,
  readlink,
  rename,
  rm,
  symlink,
  utimes,
  writeFile,
} from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { findMatching, haveSameContents, pathsPrintedBy } from '../files';
import type { Workspace } from '../workspace';

// What is kept of a set-up is a folder with `repo` and `home`, laid out as in the workspace that made it.

const IN_HOME = '~/';

/** Package managers write the time of the install into these, or hashes of files that hold its path. */
const BOOKKEEPING = ['.modules.yaml', '.pnpm-workspace-state*', 'install-state.gz', '__pycache__', 'RECORD'];

export const makeKeptFolder = (workspace: Workspace): Promise<string> =>
  mkdtemp(join(workspace.root, 'kept-'));

/** Moves what the globs match from a workspace into `kept`, and returns its paths there. */
export async function moveKept({ root }: Workspace, globs: string[], kept: string): Promise<string[]> {
  const parts = {
    repo: globs.filter((glob) => !glob.startsWith(IN_HOME)),
    home: globs.filter((glob) => glob.startsWith(IN_HOME)).map((glob) => glob.slice(IN_HOME.length)),
  };
  const moved: string[] = [];
  for (const [part, partGlobs] of Object.entries(parts)) {
    await mkdir(join(kept, part));
    if (partGlobs.length === 0) continue;
    for (const path of await findMatching(join(root, part), partGlobs)) {
      await mkdir(dirname(join(kept, part, path)), { recursive: true });
      await rename(join(root, part, path), join(kept, part, path));
      moved.push(join(part, path));
    }
  }
  return moved;
}

/** The files and links in `kept` that hold the path of the workspace at `root`, as a launcher or a shebang does. */
export async function findPathHolders(kept: string, root: string): Promise<string[]> {
  const found = await Promise.all([
    pathsPrintedBy('grep', ['-rlF', '--null', '--', root, '.'], kept),
    pathsPrintedBy('find', ['.', '-type', 'l', '-lname', `*/${basename(root)}*`, '-print0'], kept),
  ]);
  return found.flat();
}

/** Replaces one workspace's path with another's. Both have the same length, so binary files stay whole. */
export async function relocate(file: string, from: string, to: string): Promise<void> {
  const stats = await lstat(file);
  if (stats.isSymbolicLink()) {
    const target = await readlink(file);
    await rm(file);
    return symlink(target.split(from).join(to), file);
  }
  const bytes = await readFile(file);
  for (let at = bytes.indexOf(from); at >= 0; at = bytes.indexOf(from, at + 1)) bytes.write(to, at);
  await chmod(file, 0o600);
  await writeFile(file, bytes);
  await chmod(file, stats.mode);
  // Build tools compare times to tell what is out of date.
  await utimes(file, stats.atime, stats.mtime);
}

/** Download caches in the home name each file after its content, and stamp their indexes with the time. */
export async function areAlike(a: string, b: string): Promise<boolean> {
  const namesInHome = async (kept: string): Promise<string> =>
    (await pathsPrintedBy('find', ['home', '-type', 'f', '-print0'], kept)).sort().join('\0');
  return (
    (await namesInHome(a)) === (await namesInHome(b)) &&
    haveSameContents(join(a, 'repo'), join(b, 'repo'), BOOKKEEPING)
  );
}
