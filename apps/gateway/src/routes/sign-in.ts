import cookie from '@fastify/cookie';
import {
  approveLogin,
  ATTEMPT_MS,
  beginSignIn,
  clientSecretOf,
  finishSignIn,
  providerName,
} from '@landq/access';
import { CallerView, ProviderView } from '@landq/contracts';
import { TransientFault, UserError } from '@landq/faults';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { z } from 'zod';
import { bearerOf } from '../auth';
import type { Routes } from '../route';

const SIGN_IN = '/v1/sign-in';
const COOKIE = 'landq-sign-in';
const FOR_BROWSERS = { config: { role: 'public' as const }, schema: { hide: true } };

/** Only a page of the dashboard may follow a sign-in, since the code goes into its address. */
const OWN_PAGE = /^\/(?:queues|login)\/[\w./?=&%+,*:~-]{0,500}$/;

/** A person should see the cause on the sign-in page, and not as JSON. */
function showRefusal(reply: FastifyReply, error: unknown): FastifyReply {
  if (!(error instanceof UserError || error instanceof TransientFault)) throw error;
  return reply.redirect(`/#${new URLSearchParams({ error: error.message })}`);
}

export const signInRoutes: Routes = async (api, context) => {
  if (context.config.signIn) clientSecretOf(context.config.signIn);
  await api.register(cookie);
  const homeOf = ({ protocol, host }: FastifyRequest): string =>
    context.config.publicUrl ?? `${protocol}://${host}`;
  const searchOf = ({ url }: FastifyRequest): URLSearchParams =>
    new URL(url, 'http://localhost').searchParams;

  api.get(SIGN_IN, {
    config: { role: 'public' },
    schema: { summary: 'Say how people sign in', response: { 200: ProviderView } },
    handler(request) {
      const { signIn } = context.config;
      return {
        provider: signIn ? { name: providerName(signIn), url: `${homeOf(request)}${SIGN_IN}/start` } : null,
      };
    },
  });

  api.get(`${SIGN_IN}/start`, FOR_BROWSERS, async (request, reply) => {
    const [home, next] = [homeOf(request), searchOf(request).get('next') ?? ''];
    try {
      const { url, attempt } = await beginSignIn(
        context,
        `${home}${SIGN_IN}/callback`,
        OWN_PAGE.test(next) ? next : '/',
      );
      const options = {
        path: SIGN_IN,
        httpOnly: true,
        sameSite: 'lax',
        secure: home.startsWith('https:'),
        maxAge: ATTEMPT_MS / 1000,
      } as const;
      return reply.setCookie(COOKIE, attempt, options).redirect(url);
    } catch (error) {
      return showRefusal(reply, error);
    }
  });

  api.get(`${SIGN_IN}/callback`, FOR_BROWSERS, async (request, reply) => {
    void reply.clearCookie(COOKIE, { path: SIGN_IN });
    try {
      const { code, next } = await finishSignIn(context, searchOf(request), request.cookies[COOKIE]);
      return reply.redirect(`${next}#code=${code}`);
    } catch (error) {
      return showRefusal(reply, error);
    }
  });

  api.post('/v1/logins', {
    config: { role: 'read' },
    schema: {
      summary: "Give a waiting `landq login` a session with the caller's rights",
      body: z.strictObject({
        hash: z.string().regex(/^[0-9a-f]{64}$/, 'is not from a link of `landq login`'),
      }),
      response: { 201: CallerView },
    },
    async handler(request, reply) {
      await approveLogin(context.db, bearerOf(request), request.body.hash);
      return reply.status(201).send(request.caller);
    },
  });
};
