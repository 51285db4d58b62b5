import type { ForgeConfig } from '@landq/config';
import type { Forge } from './forge';
import type * as Registration from './github/registration';
import type { Client, Credentials } from './http/client';

/** Imports the forge's client on demand, so that a queue without a forge spends no time or memory on it. */
export async function openForge(
  config: ForgeConfig,
  env: NodeJS.ProcessEnv,
  timeoutMs: number,
): Promise<Forge> {
  return config.type === 'github'
    ? new (await import('./github/github')).GitHub(config, env, timeoutMs)
    : new (await import('./gitea/gitea')).Gitea(config, env, timeoutMs);
}

/** A client for the forge's REST API that acts as someone other than landq, such as a person who has signed in. */
export async function openClient(
  { type, url }: Pick<ForgeConfig, 'url'> & { type: string },
  credentials: Credentials,
  timeoutMs: number,
): Promise<Client> {
  const [{ createClient }, { apiUrlOf }] = [await import('./http/client'), await import('./github/identity')];
  return createClient(type === 'gitea' ? `${url}/api/v1` : apiUrlOf(url), credentials, timeoutMs);
}

export const openRegistration = (): Promise<typeof Registration> => import('./github/registration');
export type { NewApp } from './github/registration';

/** Whether git should send the forge's token. It does so for an HTTP URL that has no credentials of its own. */
export const gitUsesToken = (remoteUrl: string): boolean => /^https?:\/\/[^/@]+(\/|$)/.test(remoteUrl);
