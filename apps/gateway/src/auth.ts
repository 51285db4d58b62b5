import { createHash, randomBytes, timingSafeEqual } from 'node:crypto';
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { UserError } from '@landq/contracts';
import type { Context, Settings } from '@landq/worker';
import type { Api } from './route';

declare module 'fastify' {
  interface FastifyContextConfig {
    /** The least that a caller must be allowed. A route that names none is for admins. */
    role?: 'public' | 'read' | 'submit' | 'admin';
  }
  interface FastifyRequest {
    /** Who is calling, for the history. */
    actor: string;
  }
}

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

export async function requireTokens(api: Api, { settings }: Context): Promise<void> {
  const expected = digest(await ownToken(settings));
  api.decorateRequest('actor', '');
  api.addHook('onRequest', async (request) => {
    if (request.routeOptions.config.role === 'public') return;
    const token = /^Bearer +(\S+)$/i.exec(request.headers.authorization ?? '')?.[1];
    if (!token) throw new UserError('unauthorized', 'Send the token as "Authorization: Bearer TOKEN".');
    if (!timingSafeEqual(digest(token), expected))
      throw new UserError('unauthorized', 'The token is not valid.');
    request.actor = 'admin';
  });
}
