import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { promisify } from 'node:util';

/** Streams a tar archive of each folder's named entries. It throws at the end if the archive is not whole. */
export async function* archiveOf(folders: string[], names: string[]): AsyncGenerator<Buffer> {
  const tar = spawn('tar', ['-cf', '-', ...folders.flatMap((folder) => ['-C', folder, ...names])]);
  const ended = Promise.all([once(tar, 'close'), text(tar.stderr)]);
  // A reader that leaves early never awaits it.
  ended.catch(() => undefined);
  try {
    yield* tar.stdout;
    const [[code], errors] = await ended;
    if (code !== 0) throw new Error(`tar failed: ${errors.trim()}`);
  } finally {
    tar.kill();
  }
}

/** The files get this user as their owner, since git refuses a repository that belongs to another. */
export async function extract(file: string, folder: string, { gzip = false } = {}): Promise<void> {
  await promisify(execFile)('tar', [gzip ? '-xzof' : '-xof', file, '-C', folder]);
}
