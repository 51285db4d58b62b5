import { existsSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { userInfo } from 'node:os';
import { dirname, join, relative } from 'node:path';
import { isWithin } from '../paths';

/** The user's home folders: the one that HOME names, and the account's, which Java and ssh use instead. */
export function homesOf({ HOME }: NodeJS.ProcessEnv): string[] {
  let account: string | undefined;
  try {
    account = userInfo().homedir;
  } catch {
    // A container may run under a user ID that has no account.
  }
  return [...new Set([HOME, account])].filter((home): home is string => Boolean(home) && home !== '/');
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
