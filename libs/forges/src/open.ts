import type { ForgeConfig } from '@landq/config';
import type { Forge } from './forge';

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

/** Whether git should send the forge's token. It does so for an HTTP URL that has no credentials of its own. */
export const gitUsesToken = (remoteUrl: string): boolean => /^https?:\/\/[^/@]+(\/|$)/.test(remoteUrl);
