import { existsSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';

/** Where to look for programs, and the shared libraries that those programs need. */
export interface SearchPath {
  folders: string[];
  libraries: string[];
}

export function cacheFolder(env: NodeJS.ProcessEnv): string {
  return resolve(env.LANDQ_CACHE_DIR || join(env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'landq'));
}

export const prefixFor = (kind: string, installer: string, env: NodeJS.ProcessEnv): string =>
  join(cacheFolder(env), kind, installer);

/**
 * Returns the path of the file that marks an install as complete. A conda prefix cannot be moved,
 * so installing into a temporary folder and renaming it would not work.
 */
export const installedMarker = (prefix: string): string => join(prefix, 'landq-installed');

export async function cachedSearchPaths(kind: string, env: NodeJS.ProcessEnv): Promise<SearchPath[]> {
  const prefixes = (await entries(join(cacheFolder(env), kind))).filter((p) =>
    existsSync(installedMarker(p)),
  );
  return Promise.all(
    prefixes.map(async (prefix) => ({
      folders: ['bin', 'usr/sbin', 'usr/bin'].map((folder) => join(prefix, folder)),
      libraries: [
        ...(await entries(join(prefix, 'usr/lib'))),
        ...(await entries(join(prefix, 'lib'))),
      ].filter((folder) => /-linux-gnu\w*$/.test(folder)),
    })),
  );
}

async function entries(folder: string): Promise<string[]> {
  const names = await readdir(folder).catch(() => []);
  return names.map((name) => join(folder, name));
}
