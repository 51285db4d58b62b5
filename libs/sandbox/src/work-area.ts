import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { lstat, mkdir, mkdtemp, readdir, realpath } from 'node:fs/promises';
import { hostname } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { UserError } from '@landq/contracts';
import { messageOf } from '@landq/faults';
import { removeFolder } from './files';

/** The folder in which one process makes its workspaces. */
export interface WorkArea {
  dir: string;
  /** The folder that holds the work areas of all this user's landq processes. A sandbox hides it. */
  shared: string;
}

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'EPERM';
  }
}

/** Any user can write to /tmp, so someone else may have made a folder of this name first. */
export async function makePrivateFolder(path: string): Promise<string> {
  const refuse = (cause: string): UserError =>
    new UserError(
      'folder-unusable',
      `Builds cannot use the folder ${path}: ${cause}. Set LANDQ_WORK_DIR to another.`,
    );
  await mkdir(path, { recursive: true, mode: 0o700 }).catch((error: unknown) => {
    throw refuse(messageOf(error));
  });
  const stats = await lstat(path);
  if (!stats.isDirectory() || stats.uid !== process.getuid?.() || stats.mode & 0o077) {
    throw refuse('it is not private to this user');
  }
  return realpath(path);
}

export const sharedFolderIn = (parent: string): string => resolve(parent, `landq-work-${process.getuid?.()}`);

/** Makes this process's work area under `parent`, and removes those that killed processes of this machine left. */
export async function openWorkArea(parent: string): Promise<WorkArea> {
  const shared = await makePrivateFolder(sharedFolderIn(parent));
  const host = createHash('sha1').update(hostname()).digest('hex').slice(0, 6);
  for (const name of await readdir(shared)) {
    const [owner, pid] = name.split('-');
    if (owner !== host || (Number(pid) !== process.pid && isRunning(Number(pid)))) continue;
    // Another process may be removing the same folder, and the next start tries again.
    await removeFolder(join(shared, name)).catch(() => undefined);
  }
  // A stored set-up's paths are rewritten in place, so every workspace's path must have the same length.
  const pid = String(process.pid).padStart(7, '0');
  return { shared, dir: await mkdtemp(join(shared, `${host}-${pid}-`)) };
}

/** Makes a work area again if it is gone, since some systems delete what has been idle in /tmp for days. */
export async function restoreWorkArea({ shared, dir }: WorkArea): Promise<void> {
  await makePrivateFolder(shared);
  await mkdir(dir, { recursive: true, mode: 0o700 });
}

export const closeWorkArea = ({ dir }: WorkArea): Promise<void> => removeFolder(dir);

/** Node looks for packages in every folder above a checkout, so a `node_modules` there would reach every build. */
export function packagesAbove(dir: string): string | undefined {
  const parent = dirname(dir);
  if (parent === dir) return undefined;
  const packages = join(parent, 'node_modules');
  return existsSync(packages) ? packages : packagesAbove(parent);
}
