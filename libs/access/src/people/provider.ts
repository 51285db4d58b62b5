import { createHash } from 'node:crypto';
import type { SignInConfig } from '@landq/config';
import { messageOf, TransientFault, UserError } from '@landq/faults';
import { EncryptJWT, jwtDecrypt } from 'jose';
import * as oauth from 'openid-client';
import type { z } from 'zod';
import { clientAuthWith, withSecretInBodyIfRefused, withStandardErrors } from './client-auth';

const TIMEOUT_SEC = 10;

/** The service that people sign in through. */
export interface Provider {
  config: SignInConfig;
  client: oauth.Configuration;
  scope: string;
  /** Encrypts a value with a key that every gateway derives from the client's secret. */
  seal(value: object, expiresAt: number): Promise<string>;
  /** Returns nothing if the text has expired, was altered, or was sealed for another provider. */
  unseal<Value>(text: string, schema: z.ZodType<Value>): Promise<Value | undefined>;
}

export const providerName = ({ type, url }: SignInConfig): string =>
  ({ gitea: 'Gitea', github: 'GitHub', oidc: new URL(url).host })[type];

/** Gitea and GitHub speak plain OAuth 2, at the same paths. */
function forgeClient(
  { url, clientId, type }: SignInConfig,
  secret: string,
): Pick<Provider, 'client' | 'scope'> {
  const server = {
    issuer: url,
    authorization_endpoint: `${url}/login/oauth/authorize`,
    token_endpoint: `${url}/login/oauth/access_token`,
  };
  const client = new oauth.Configuration(server, clientId, secret);
  client.timeout = TIMEOUT_SEC;
  client[oauth.customFetch] = withStandardErrors;
  if (url.startsWith('http:')) oauth.allowInsecureRequests(client);
  return { client, scope: type === 'gitea' ? 'read:user read:repository' : 'repo' };
}

async function oidcClient(
  { url, clientId }: SignInConfig,
  secret: string,
): Promise<Pick<Provider, 'client' | 'scope'>> {
  const document = new URL(
    `${url.replace(/\/\.well-known\/openid-configuration$/, '')}/.well-known/openid-configuration`,
  );
  const client = await oauth.discovery(document, clientId, secret, clientAuthWith(secret), {
    timeout: TIMEOUT_SEC,
    execute: url.startsWith('http:') ? [oauth.allowInsecureRequests] : [],
  });
  client[oauth.customFetch] = withSecretInBodyIfRefused;
  const optional = ['groups', 'offline_access'].filter((scope) =>
    client.serverMetadata().scopes_supported?.includes(scope),
  );
  return { client, scope: ['openid', 'profile', 'email', ...optional].join(' ') };
}

/** Google has no scope `offline_access`. It gives a refresh token only when asked in this way. */
export const extraParameters = ({ client }: Provider): Record<string, string> =>
  client.serverMetadata().issuer === 'https://accounts.google.com'
    ? { access_type: 'offline', prompt: 'consent' }
    : {};

const opened = new WeakMap<SignInConfig, Provider>();

export function clientSecretOf({ clientSecretEnv }: SignInConfig): string {
  const secret = process.env[clientSecretEnv]?.trim();
  if (!secret)
    throw new UserError(
      'bad-setting',
      `signIn needs the environment variable ${clientSecretEnv}, which is not set.`,
    );
  return secret;
}

export async function openProvider(config: SignInConfig): Promise<Provider> {
  const known = opened.get(config);
  if (known) return known;
  const secret = clientSecretOf(config);
  const { client, scope } =
    config.type === 'oidc'
      ? await oidcClient(config, secret).catch((error: unknown) => {
          throw new TransientFault(`${config.url} gives no OpenID configuration: ${messageOf(error)}`);
        })
      : forgeClient(config, secret);
  const key = createHash('sha256')
    .update(JSON.stringify(['landq sign-in', config.url, config.clientId, secret]))
    .digest();
  const provider: Provider = {
    config,
    client,
    scope: config.scopes?.join(' ') ?? scope,
    seal: (value, expiresAt) =>
      new EncryptJWT({ value })
        .setProtectedHeader({ alg: 'dir', enc: 'A256GCM' })
        .setExpirationTime(new Date(expiresAt))
        .encrypt(key),
    unseal: (text, schema) =>
      jwtDecrypt(text, key).then(
        ({ payload }) => schema.safeParse(payload.value).data,
        () => undefined,
      ),
  };
  opened.set(config, provider);
  return provider;
}
