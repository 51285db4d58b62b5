import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { loginsFile } from '@landq/contracts';
import { UserError } from '@landq/faults';

/** A session that `landq login` has got. The latest is first in the file. */
export interface Login {
  url: string;
  token: string;
}

export const withoutEndSlash = (url: string): string => url.replace(/\/+$/, '');

export function readLogins(): Login[] {
  const file = loginsFile();
  if (!existsSync(file)) return [];
  try {
    return (JSON.parse(readFileSync(file, 'utf8')) as Login[]).map(({ url, token }) => ({ url, token }));
  } catch {
    throw new UserError('bad-file', `${file} cannot be read. Delete it, and run \`landq login\` again.`);
  }
}

/** With no token, it forgets the login at `url`. */
export function storeLogin(url: string, token?: string): void {
  const logins = [...(token ? [{ url, token }] : []), ...readLogins().filter((other) => other.url !== url)];
  mkdirSync(dirname(loginsFile()), { recursive: true, mode: 0o700 });
  writeFileSync(loginsFile(), `${JSON.stringify(logins, null, 2)}\n`, { mode: 0o600 });
}
