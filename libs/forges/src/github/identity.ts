import type { ForgeConfig } from '@landq/config';
import { messageOf } from '@landq/faults';
import { createAppAuth } from '@octokit/auth-app';
import { expecting, ForgeFault } from '../fault';
import { type Client, createClient } from '../http/client';
import { configuredToken, credentialOf, readSecret } from '../secret';

/** A token is renewed this long before it expires, so that a slow push that began with it can finish. */
const RENEW_EARLY_MS = 5 * 60_000;

export interface Identity {
  token(): Promise<string>;
  /** Drops a token that GitHub no longer accepts. */
  forget(): void;
  login(client: Client): Promise<string>;
  /** Returns what an App was granted. It is absent for a plain token, whose permissions GitHub does not list. */
  granted?(): Promise<{ permissions: Record<string, string | undefined>; events: string[] }>;
}

export function apiUrlOf(webUrl: string): string {
  const { hostname } = new URL(webUrl);
  const hosted = /^(?:www\.|api\.)?(github\.com|[^.]+\.ghe\.com)$/.exec(hostname)?.[1];
  return hosted ? `https://api.${hosted}` : `${webUrl}/api/v3`;
}

function appIdentity(
  config: ForgeConfig,
  appId: string,
  env: NodeJS.ProcessEnv,
  timeoutMs: number,
): Identity {
  const { url, repo: fullName } = config;
  const key = credentialOf(config);
  const [owner = '', repo = ''] = fullName.split('/');
  async function header(): Promise<string> {
    const auth = createAppAuth({ appId, privateKey: readSecret(key, env) });
    const { token } = await auth({ type: 'app' }).catch((error: unknown) => {
      throw new ForgeFault(`${key.name} does not hold an App's private key: ${messageOf(error)}`);
    });
    return `Bearer ${token}`;
  }
  const asApp = createClient(apiUrlOf(url), { header }, timeoutMs);

  type Grant = { token: string; expires_at: string; permissions?: object; events: string[] };
  async function mint(): Promise<Grant> {
    const installation = await asApp
      .request('GET /repos/{owner}/{repo}/installation', { owner, repo })
      .catch(expecting(404));
    if (!installation) throw new ForgeFault(`the App is not installed on ${fullName}`);
    const scope = { installation_id: Number(installation.data.id), repositories: [repo] };
    const { data } = await asApp.request('POST /app/installations/{installation_id}/access_tokens', scope);
    return { ...data, events: installation.data.events };
  }

  let current: Grant | undefined;
  let minting: Promise<Grant> | undefined;
  async function grant(): Promise<Grant> {
    if (current && Date.parse(current.expires_at) - Date.now() > RENEW_EARLY_MS) return current;
    // Callers that arrive while a token is being made share it.
    minting ??= mint().finally(() => (minting = undefined));
    current = await minting;
    return current;
  }

  return {
    token: async () => (await grant()).token,
    forget: () => (current = undefined),
    login: async () => `${(await asApp.request('GET /app')).data?.slug}[bot]`,
    async granted() {
      const { permissions, events } = await grant();
      return { permissions: { ...permissions }, events };
    },
  };
}

export function identityOf(config: ForgeConfig, env: NodeJS.ProcessEnv, timeoutMs: number): Identity {
  if (config.app) return appIdentity(config, config.app.id, env, timeoutMs);
  return {
    token: async () => configuredToken(config, env),
    forget: () => undefined,
    login: async (client) => (await client.request('GET /user')).data.login,
  };
}
