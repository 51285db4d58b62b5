import { createAuthenticator, type Role } from '@landq/access';
import { UserError } from '@landq/contracts';
import type { Context } from '@landq/worker';
import type { Api } from './route';

declare module 'fastify' {
  interface FastifyContextConfig {
    /** The least that a caller must be allowed. A route that names none is for admins. */
    role?: 'public' | Role;
  }
  interface FastifyRequest {
    /** Who is calling, for the history. */
    actor: string;
  }
}

export async function requireTokens(api: Api, context: Context): Promise<void> {
  const authenticate = await createAuthenticator(context);
  api.decorateRequest('actor', '');
  api.addHook('onRequest', async (request) => {
    if (request.routeOptions.config.role === 'public') return;
    const token = /^Bearer +(\S+)$/i.exec(request.headers.authorization ?? '')?.[1];
    if (!token) throw new UserError('unauthorized', 'Send the token as "Authorization: Bearer TOKEN".');
    request.actor = (await authenticate(token, request.routeOptions.config.role ?? 'admin')).name;
  });
}
