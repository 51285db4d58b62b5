import { mkdir, readdir, rm } from 'node:fs/promises';
import { hostname } from 'node:os';
import { join } from 'node:path';

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'EPERM';
  }
}

export const removeFolder = (dir: string): Promise<void> =>
  rm(dir, { recursive: true, force: true }).catch(() => undefined);

/** Makes this process's folder, and removes those that killed processes of this machine left. */
export async function makeScratchDir(dataDir: string): Promise<string> {
  const root = join(dataDir, 'work', hostname());
  await mkdir(root, { recursive: true });
  for (const name of await readdir(root)) {
    const pid = Number(name);
    if (pid === process.pid || !isRunning(pid)) await removeFolder(join(root, name));
  }
  const dir = join(root, String(process.pid));
  await mkdir(dir, { recursive: true });
  return dir;
}
