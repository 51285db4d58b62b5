import { existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { userInfo } from 'node:os';
import { dirname, join, relative } from 'node:path';
import { isWithin } from '../paths';

export const ACCOUNTS_FILE = '/etc/passwd';

/** A container may run under a user ID that has no account. */
function account(): { username: string; homedir?: string } {
  try {
    return userInfo();
  } catch {
    return { username: 'landq' };
  }
}

/** The user's home folders: the one that HOME names, and the account's. */
export const homesOf = ({ HOME }: NodeJS.ProcessEnv): string[] =>
  [...new Set([HOME, account().homedir])].filter((home): home is string => Boolean(home) && home !== '/');

/** The machine's accounts, with `home` as this user's. Java and ssh look there, and not at HOME. */
export function accountsWithHome(home: string): string {
  const [uid, gid] = [String(process.getuid?.()), String(process.getgid?.())];
  const others = readFileSync(ACCOUNTS_FILE, 'utf8')
    .split('\n')
    .filter((line) => line.split(':')[2] !== uid);
  return [`${account().username}:x:${uid}:${gid}::${home}:/bin/sh`, ...others].join('\n');
}

export interface HomeContents {
  /** By path under the home. They are copies, so a command that edits one changes nothing outside. */
  files: Map<string, string>;
  /** Those of these paths that are in one of `userHomes` get a link, since tools look for them under HOME. */
  linked: string[];
  userHomes: string[];
}

/** Makes a new home folder for commands. */
export function makeHome(dir: string, { files, linked, userHomes }: HomeContents): void {
  mkdirSync(dir);
  const links: string[] = [];
  const isFree = (path: string): boolean => !existsSync(path) && !links.some((link) => isWithin(path, link));
  for (const home of userHomes) {
    for (const target of linked.filter((path) => isWithin(path, home)).sort()) {
      const link = join(dir, relative(home, target));
      if (!isFree(link)) continue;
      mkdirSync(dirname(link), { recursive: true });
      symlinkSync(target, link);
      links.push(link);
    }
  }
  for (const [name, text] of files) {
    const file = join(dir, name);
    // Writing through a link would overwrite the user's own file.
    if (!isFree(file)) continue;
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, text, { mode: 0o600 });
  }
}
