import type { Config } from '@landq/config';
import { UserError } from '@landq/faults';
import * as oauth from 'openid-client';
import { type Grant, signInEnded } from './grant';
import type { Person } from './person';
import type { Provider } from './provider';

const MAX_NAME_LENGTH = 200;

export async function readUserInfo(
  provider: Provider,
  { accessToken, claims }: Grant,
): Promise<Record<string, unknown>> {
  if (!claims || !provider.client.serverMetadata().userinfo_endpoint) return {};
  return oauth.fetchUserInfo(provider.client, accessToken, claims.sub).catch((error: unknown) => {
    // A 403 with no challenge may be a proxy's.
    const isRefused =
      error instanceof oauth.WWWAuthenticateChallengeError
        ? [401, 403].includes(error.status)
        : ((error as Error).cause as Response | undefined)?.status === 401;
    throw isRefused ? signInEnded(provider) : error;
  });
}

/** Asks an OpenID provider who the person is, and gives them the highest role of their groups in every queue. */
export async function personByGroups(provider: Provider, grant: Grant, { queues }: Config): Promise<Person> {
  const { groups: groupsByRole, groupsClaim } = provider.config;
  const { claims, groupsInIdToken } = grant;
  if (!claims || (groupsInIdToken && claims.exp * 1000 < Date.now())) throw signInEnded(provider);
  const info = await readUserInfo(provider, grant);
  const known = { ...claims, ...info } as Record<string, unknown>;
  const name = String(known.preferred_username ?? known.email ?? claims.sub).slice(0, MAX_NAME_LENGTH);

  // Anyone can claim an address that the provider has not verified.
  const isUnverified = groupsClaim === 'email' && known.email_verified === false;
  const groups = ['*', isUnverified ? [] : (groupsInIdToken ? claims : info)[groupsClaim]].flat();
  const role = (['admin', 'submit', 'read'] as const).find((each) =>
    groupsByRole[each].some((group) => groups.includes(group)),
  );
  if (!role)
    throw new UserError(
      'unauthorized',
      `${name} is in none of the groups that have a role: ${Object.values(groupsByRole).flat().join(', ')}.`,
    );
  return { name, roles: Object.fromEntries(Object.keys(queues).map((queue) => [queue, role])) };
}
