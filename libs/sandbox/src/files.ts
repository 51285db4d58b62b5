import { execFile } from 'node:child_process';
import { lstat, readdir, rename, statfs } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import picomatch from 'picomatch';

// These start `cp`, `rm` and `du`, which handle a tree such as node_modules several times faster than Node does.

const run = promisify(execFile);
/** Faults such as a full disk are recognised by their English message. */
const ENGLISH = { env: { ...process.env, LC_ALL: 'C' } };

/** Runs a program that prints paths with a NUL after each. Like grep, it may exit with 1 if it finds none. */
export async function pathsPrintedBy(program: string, args: string[], cwd: string): Promise<string[]> {
  const { stdout } = await run(program, args, { ...ENGLISH, cwd, maxBuffer: Infinity }).catch(
    (error: { code?: number; stdout: string; stderr: string }) => {
      if (error.code === 1 && !error.stderr) return error;
      throw error;
    },
  );
  return stdout.split('\0').filter(Boolean);
}

/** Whether two folders hold the same, apart from the files whose names match `ignored`. */
export const haveSameContents = (a: string, b: string, ignored: string[]): Promise<boolean> =>
  run('diff', ['-rq', '--no-dereference', ...ignored.map((name) => `--exclude=${name}`), '--', a, b]).then(
    () => true,
    () => false,
  );

/** Copies what is in `from` into the folder `to`. The copies share nothing that can be written with the originals. */
export async function copyContents(from: string, to: string): Promise<void> {
  await run('cp', ['-a', '--', `${from}/.`, to], ENGLISH);
}

/** Removes a folder, even if it has read-only folders inside, as Go's module cache does. */
export async function removeFolder(dir: string): Promise<void> {
  const remove = (): Promise<unknown> => run('rm', ['-rf', '--', dir], ENGLISH);
  await remove().catch(async () => {
    await run('chmod', ['-R', 'u+rwx', dir]).catch(() => undefined);
    await remove();
  });
}

export async function bytesUsedBy(dir: string): Promise<number> {
  return parseInt((await run('du', ['-sk', '--', dir])).stdout, 10) * 1024;
}

/** Lists the paths under `root` that match a glob, relative to it. It does not look inside a folder that matches. */
export async function findMatching(root: string, globs: string[]): Promise<string[]> {
  const matches = picomatch(globs, { dot: true });
  async function search(folder: string): Promise<string[]> {
    const found: string[] = [];
    for (const entry of await readdir(join(root, folder), { withFileTypes: true })) {
      const path = join(folder, entry.name);
      if (entry.name === '.git') continue;
      if (matches(path)) found.push(path);
      else if (entry.isDirectory()) found.push(...(await search(path)));
    }
    return found;
  }
  return search('');
}

/** Moves what is in `from` into `to`. What `to` already has stays as it is, and its symbolic links are not followed. */
export async function moveMissing(from: string, to: string): Promise<void> {
  for (const entry of await readdir(from, { withFileTypes: true })) {
    const [source, destination] = [join(from, entry.name), join(to, entry.name)];
    const existing = await lstat(destination).catch(() => undefined);
    if (!existing) await rename(source, destination);
    else if (existing.isDirectory() && entry.isDirectory()) await moveMissing(source, destination);
  }
}

const NEARLY_FULL_BYTES = 4 * 1024 * 1024;

/** A write that failed may have been deleted again, so a little room still counts as none. */
export async function isDiskFull(dir: string): Promise<boolean> {
  const disk = await statfs(dir).catch(() => undefined);
  return (
    disk !== undefined &&
    (disk.bavail * disk.bsize < NEARLY_FULL_BYTES || (disk.files > 0 && disk.ffree === 0))
  );
}
