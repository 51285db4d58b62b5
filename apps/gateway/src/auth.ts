import { type Caller, createAuthenticator, type Role } from '@landq/access';
import { UserError } from '@landq/contracts';
import { requireMayMerge, sharesAccounts } from '@landq/intake';
import type { Context } from '@landq/worker';
import type { FastifyRequest } from 'fastify';
import type { Api } from './route';

const RECHECK_MS = 5_000;

declare module 'fastify' {
  interface FastifyContextConfig {
    /** The role that a caller needs. A route that names none is for admins. */
    role?: 'public' | Role;
  }
  interface FastifyRequest {
    caller: Caller;
    /** Who is calling, for the history. */
    readonly actor: string;
  }
}

export function bearerOf({ headers }: FastifyRequest): string {
  const token = /^Bearer +(\S+)$/i.exec(headers.authorization ?? '')?.[1];
  if (!token) throw new UserError('unauthorized', 'Send the token as "Authorization: Bearer TOKEN".');
  return token;
}

/** The queues that a call is about. Metrics show every queue. */
function queuesOf({ params, routeOptions }: FastifyRequest, { config }: Context): string[] | undefined {
  const { queue } = params as { queue?: string };
  if (routeOptions.url === '/metrics') return Object.keys(config.queues);
  return queue === undefined ? undefined : [queue];
}

/** A person who signed in through the queue's forge has an account there, whose right to merge applies here too. */
export const requireMergeRight =
  (context: Context) =>
  async ({ caller, queueContext }: FastifyRequest): Promise<void> => {
    if (caller.roles && sharesAccounts(queueContext, context.config))
      await requireMayMerge(queueContext, caller.name);
  };

export async function requireTokens(api: Api, context: Context): Promise<void> {
  const authenticate = await createAuthenticator(context);
  api.decorateRequest('caller');
  api.decorateRequest('actor', {
    getter() {
      return this.caller?.name ?? '';
    },
  });
  api.addHook('onRequest', async (request, reply) => {
    const role = request.is404 ? 'read' : (request.routeOptions.config.role ?? 'admin');
    if (role === 'public') return;
    const token = bearerOf(request);
    const queues = queuesOf(request, context);
    request.caller = await authenticate(token, role, queues);

    // An event stream lasts for days, and must not outlast its token.
    const recheck = setInterval(() => {
      if (reply.raw.destroyed) return clearInterval(recheck);
      authenticate(token, role, queues).catch(
        (error: unknown) => error instanceof UserError && reply.raw.destroy(),
      );
    }, RECHECK_MS).unref();
    reply.raw.on('close', () => clearInterval(recheck));
  });
}
