import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { chmod, lstat, mkdir, readdir, realpath, rm, symlink } from 'node:fs/promises';
import { join } from 'node:path';
import { UserError } from '@landq/faults';

// A socket's path may be 103 bytes long on macOS and 107 on Linux. A folder of 80 leaves room for the file name.
const SHORT_AND_SAFE = /^[\w./-]{1,80}$/;

/** Makes a folder that only this user can enter, and returns its real path. */
export async function privateFolder(path: string): Promise<string> {
  try {
    await mkdir(path, { recursive: true, mode: 0o700 });
    await chmod(path, 0o700);
    return await realpath(path);
  } catch (error) {
    throw new UserError('folder-unusable', `Cannot use the folder ${path}: ${(error as Error).message}`);
  }
}

/**
 * Returns a path to the folder that is short enough for a socket and safe in the servers' own shell scripts.
 * If the folder's own path is not, this returns a symbolic link to it, which is the same on every call.
 */
export async function shortSafePath(folder: string): Promise<string> {
  if (SHORT_AND_SAFE.test(folder)) return folder;

  const links = await linksFolder();
  for (const name of await readdir(links)) {
    if (!existsSync(join(links, name))) await rm(join(links, name), { force: true });
  }
  const link = join(links, createHash('sha256').update(folder).digest('hex').slice(0, 24));
  await symlink(folder, link).catch((error: NodeJS.ErrnoException) => {
    if (error.code !== 'EEXIST') throw error;
  });
  return link;
}

async function linksFolder(): Promise<string> {
  // TMPDIR is not used, because it may be long and may differ from one start to the next.
  const folder = `/tmp/landq-links-${process.getuid?.()}`;
  await mkdir(folder, { recursive: true, mode: 0o700 });
  const stats = await lstat(folder);
  if (!stats.isDirectory() || stats.uid !== process.getuid?.() || stats.mode & 0o077) {
    throw new UserError(
      'folder-unusable',
      `${folder} is not private to this user. Remove it, or use a data folder with a short, plain path.`,
    );
  }
  return folder;
}
