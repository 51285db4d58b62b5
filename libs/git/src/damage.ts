import { readdir, readFile, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { tryGit } from './run';

const NEVER_EMPTY = /^(HEAD|config|refs\/landq\/\w+|objects\/(\w\w\/[0-9a-f]+|pack\/pack-\w+\.(pack|idx)))$/;

const UNREADABLE =
  /is empty|corrupt|too small|does not match index|bad (object|file|tree|config)|inflate|not a git repository|not a valid|(unable to|could not|cannot) (read|unpack|parse)|does not exist in|needed a single revision|did not send all/i;

/** Whether a repository has a file that a power cut left empty, or was made for another kind of object ID. */
export async function isUnusable(dir: string): Promise<boolean> {
  // Git may delete any file or folder meanwhile, as it packs objects.
  const names = await readdir(dir, { recursive: true }).catch(() => []);
  const files = names.filter((name) => NEVER_EMPTY.test(name));
  const stats = await Promise.all(files.map((name) => stat(join(dir, name)).catch(() => undefined)));
  const config = await readFile(join(dir, 'config'), 'utf8').catch(() => '');
  return stats.some((file) => file?.size === 0) || /objectformat = sha256/.test(config);
}

/** Whether git's error output says that it could not read something. The fault may be the remote's. */
export const suggestsDamage = (stderr: string): boolean => UNREADABLE.test(stderr);

/** Whether git's error output says so of a file in the repository `dir`. */
export const showsDamageIn = (dir: string, stderr: string): boolean =>
  stderr
    .split('\n')
    .some((line) => !line.startsWith('remote:') && line.includes(dir) && UNREADABLE.test(line));

/** Whether an object that one of the repository's refs needs is missing or unreadable. */
export async function failsCheck(dir: string): Promise<boolean> {
  const { code } = await tryGit([`--git-dir=${dir}`, 'fsck', '--connectivity-only', '--no-dangling']);
  return code !== 0 && code !== null;
}
