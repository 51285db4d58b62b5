import { existsSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';

/** Where to look for programs, and the shared libraries that those programs need. */
export interface Place {
  folders: string[];
  libraries: string[];
}

export function cacheFolder(env: NodeJS.ProcessEnv): string {
  return resolve(env.LANDQ_CACHE_DIR || join(env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'landq'));
}

export const prefixFor = (kind: string, route: string, env: NodeJS.ProcessEnv): string =>
  join(cacheFolder(env), kind, route);

/** Written last. A conda prefix cannot be moved, so it cannot be made aside and renamed. */
export const finishedMark = (prefix: string): string => join(prefix, 'landq-installed');

export async function cachedPlaces(kind: string, env: NodeJS.ProcessEnv): Promise<Place[]> {
  const prefixes = (await entries(join(cacheFolder(env), kind))).filter((p) => existsSync(finishedMark(p)));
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
