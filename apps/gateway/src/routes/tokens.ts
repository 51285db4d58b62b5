import {
  createSignInCode,
  createToken,
  isSession,
  listTokens,
  revokeToken,
  signIn,
  signOut,
} from '@landq/access';
import {
  CallerView,
  IssuedToken,
  NewToken,
  SessionView,
  SignInCode,
  TokenView,
  UserError,
} from '@landq/contracts';
import type { FastifyRequest } from 'fastify';
import { z } from 'zod';
import { bearerOf } from '../auth';
import { pageSchema, type Routes } from '../route';

/** A session may not make tokens, or a sign-in link that is meant to expire could be turned into lasting access. */
async function refuseSessions(request: FastifyRequest): Promise<void> {
  if (isSession(bearerOf(request))) {
    throw new UserError('forbidden', "This needs a token, not a browser's session.");
  }
}

export const tokenRoutes: Routes = (api, { config, db, log }) => {
  api.get('/v1/tokens', {
    schema: { summary: 'List the tokens', response: { 200: pageSchema(TokenView) } },
    handler: async () => ({ items: await listTokens(db), nextCursor: null }),
  });

  api.post('/v1/tokens', {
    preHandler: refuseSessions,
    schema: { summary: 'Make a token', body: NewToken, response: { 201: IssuedToken } },
    async handler({ body, actor }, reply) {
      const unknown = body.queues?.find((queue) => !Object.hasOwn(config.queues, queue));
      if (unknown) throw new UserError('invalid', `queues: there is no queue named ${unknown}`);
      const issued = await createToken(db, body, actor);
      log.info({ tokenName: body.name, role: body.role, actor }, 'a token was made');
      return reply.status(201).send(issued);
    },
  });

  api.delete('/v1/tokens/:name', {
    preHandler: refuseSessions,
    schema: {
      summary: 'Revoke a token, and end its sessions',
      params: z.object({ name: z.string() }),
      response: { 200: TokenView },
    },
    async handler({ params, actor }) {
      const revoked = await revokeToken(db, params.name);
      log.info({ tokenName: revoked.name, actor }, 'a token was revoked');
      return revoked;
    },
  });

  api.post('/v1/sign-in-codes', {
    config: { role: 'read' },
    preHandler: refuseSessions,
    schema: { summary: 'Make a code that signs a browser in as the caller', response: { 201: SignInCode } },
    handler: async (request, reply) => reply.status(201).send(await createSignInCode(db, bearerOf(request))),
  });

  api.post('/v1/session', {
    config: { role: 'public' },
    schema: {
      summary: 'Spend a sign-in code on a session',
      body: z.strictObject({ code: z.string() }),
      response: { 201: SessionView },
    },
    handler: async ({ body }, reply) => reply.status(201).send(await signIn(db, body.code)),
  });

  api.get('/v1/session', {
    config: { role: 'read' },
    schema: { summary: 'Say who is calling', response: { 200: CallerView } },
    handler: ({ caller }) => caller,
  });

  api.delete('/v1/session', {
    config: { role: 'read' },
    schema: { summary: "End the caller's session; a token stays valid", response: { 200: CallerView } },
    async handler(request) {
      await signOut(db, bearerOf(request));
      return request.caller;
    },
  });
};
