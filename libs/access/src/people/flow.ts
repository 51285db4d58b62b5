import { randomBytes } from 'node:crypto';
import type { SignInCode } from '@landq/contracts';
import { messageOf, UserError } from '@landq/faults';
import { deleteExpiredSignIns, insertSignIn } from '@landq/storage';
import type { Context } from '@landq/worker';
import ms from 'ms';
import * as oauth from 'openid-client';
import { z } from 'zod';
import { createCodeFor, SESSION_MS } from '../sessions';
import { grantOf } from './grant';
import { readUserInfo } from './groups';
import { extraParameters, openProvider, type Provider, providerName } from './provider';
import { readPerson } from './rights';

export const ATTEMPT_MS = ms('10m');

/** What the browser keeps, sealed, while it is at the provider. It ties the answer to the browser that asked. */
const Attempt = z.object({ state: z.string(), verifier: z.string(), callback: z.string(), next: z.string() });

function providerOf({ config: { signIn } }: Context): Promise<Provider> {
  if (!signIn) throw new UserError('not-found', 'The config has no "signIn".');
  return openProvider(signIn);
}

/** Returns where to send the browser, and what it must bring back. `next` is the page that it ends on. */
export async function beginSignIn(
  context: Context,
  callback: string,
  next: string,
): Promise<{ url: string; attempt: string }> {
  const provider = await providerOf(context);
  const [state, verifier] = [oauth.randomState(), oauth.randomPKCECodeVerifier()];
  const url = oauth.buildAuthorizationUrl(provider.client, {
    ...extraParameters(provider),
    redirect_uri: callback,
    scope: provider.scope,
    state,
    code_challenge: await oauth.calculatePKCECodeChallenge(verifier),
    code_challenge_method: 'S256',
  });
  return {
    url: url.href,
    attempt: await provider.seal({ state, verifier, callback, next }, Date.now() + ATTEMPT_MS),
  };
}

function refusal({ config }: Provider, error: unknown): UserError {
  const isAnswer =
    error instanceof oauth.AuthorizationResponseError || error instanceof oauth.ResponseBodyError;
  const cause = isAnswer
    ? (error.error_description ?? error.error)
    : messageOf((error as Error).cause instanceof Error ? (error as Error).cause : error);
  return new UserError('unauthorized', `Signing in through ${providerName(config)} failed: ${cause}`);
}

/** Takes the provider's answer, and returns a code that signs the browser in. */
export async function finishSignIn(
  context: Context,
  answer: URLSearchParams,
  sealedAttempt = '',
): Promise<SignInCode & { next: string }> {
  const { db, config } = context;
  const provider = await providerOf(context);
  const attempt = await provider.unseal(sealedAttempt, Attempt);
  if (!attempt)
    throw new UserError(
      'unauthorized',
      'This sign-in was not begun in this browser, or took over 10 minutes. Try again.',
    );
  // A forge publishes no issuer name that this could be compared with.
  if (provider.config.type !== 'oidc') answer.delete('iss');

  try {
    const checks = {
      expectedState: attempt.state,
      pkceCodeVerifier: attempt.verifier,
      idTokenExpected: provider.config.type === 'oidc',
    };
    const grant = grantOf(
      await oauth.authorizationCodeGrant(provider.client, new URL(`${attempt.callback}?${answer}`), checks),
    );
    const { groupsClaim } = provider.config;
    grant.groupsInIdToken =
      grant.claims?.[groupsClaim] !== undefined &&
      (await readUserInfo(provider, grant))[groupsClaim] === undefined;
    const person = await readPerson(provider, grant, config);

    const [id, now] = [randomBytes(32).toString('hex'), Date.now()];
    const expiresAt = now + SESSION_MS;
    await deleteExpiredSignIns(db);
    await insertSignIn(db, {
      id,
      ...person,
      sealedGrant: await provider.seal(grant, expiresAt),
      checkedAt: now,
      triedAt: now,
      expiresAt,
    });
    return { ...(await createCodeFor(db, id)), next: attempt.next };
  } catch (error) {
    throw error instanceof UserError ? error : refusal(provider, error);
  }
}
