import { createHash, randomBytes, timingSafeEqual } from 'node:crypto';
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { UserError } from '@landq/faults';
import type { Context, Settings } from '@landq/worker';

export type Role = 'read' | 'submit' | 'admin';

export interface Caller {
  name: string;
  role: Role;
}

/** Answers whose token it is, and throws unless it is allowed at least `role`. */
export type Authenticate = (token: string, role: Role) => Promise<Caller>;

const digest = (token: string): Buffer => createHash('sha256').update(token).digest();

async function ownToken({ token, dataDir }: Settings): Promise<string> {
  if (token) return token;
  const file = join(dataDir, 'token');
  const stored = (await readFile(file, 'utf8').catch(() => '')).trim();
  if (stored) return stored;
  const made = `lq_${randomBytes(24).toString('base64url')}`;
  await writeFile(file, `${made}\n`, { mode: 0o600 });
  return made;
}

export async function createAuthenticator({ settings }: Context): Promise<Authenticate> {
  const expected = digest(await ownToken(settings));
  return async (token) => {
    if (!timingSafeEqual(digest(token), expected))
      throw new UserError('unauthorized', 'The token is not valid.');
    return { name: 'admin', role: 'admin' };
  };
}
