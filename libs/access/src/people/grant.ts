import { UserError } from '@landq/faults';
import * as oauth from 'openid-client';
import { z } from 'zod';
import { type Provider, providerName } from './provider';

/** The provider's tokens for one person, which let landq read their rights again. */
export const Grant = z.object({
  accessToken: z.string(),
  refreshToken: z.string().optional(),
  /** Absent if the access token never expires. */
  expiresAt: z.number().optional(),
  /** The claims of the latest ID token. */
  claims: z.looseObject({ sub: z.string(), exp: z.number() }).optional(),
  /** The provider names groups only in ID tokens, so each recheck needs a new one. */
  groupsInIdToken: z.boolean().optional(),
});
export type Grant = z.infer<typeof Grant>;

export const signInEnded = ({ config }: Provider): UserError =>
  new UserError('unauthorized', `${providerName(config)} has ended your sign-in. Sign in again.`);

export function grantOf(
  tokens: oauth.TokenEndpointResponse & oauth.TokenEndpointResponseHelpers,
  earlier?: Grant,
): Grant {
  return {
    ...earlier,
    accessToken: tokens.access_token,
    refreshToken: tokens.refresh_token ?? earlier?.refreshToken,
    expiresAt: tokens.expires_in === undefined ? undefined : Date.now() + tokens.expires_in * 1000,
    claims: tokens.claims() ?? earlier?.claims,
  };
}

const EARLY_MS = 30_000;

/** These say that the provider, or landq's set-up, is at fault, and not that the person's grant has ended. */
const PASSING_ERRORS = [
  'temporarily_unavailable',
  'server_error',
  'slow_down',
  'invalid_client',
  'incorrect_client_credentials',
];

const isWithdrawal = (error: unknown): boolean =>
  error instanceof oauth.ResponseBodyError &&
  [400, 401, 403].includes(error.status) &&
  !PASSING_ERRORS.includes(error.error);

/** Returns a grant that is fresh enough to read rights with. */
export async function renewed(provider: Provider, grant: Grant): Promise<Grant> {
  const { refreshToken, expiresAt = Infinity, groupsInIdToken } = grant;
  if (!refreshToken || (!groupsInIdToken && expiresAt - EARLY_MS > Date.now())) return grant;
  try {
    return grantOf(await oauth.refreshTokenGrant(provider.client, refreshToken), grant);
  } catch (error) {
    throw isWithdrawal(error) ? signInEnded(provider) : error;
  }
}
