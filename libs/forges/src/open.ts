import type { ForgeConfig } from '@landq/config';
import type { Forge } from './forge';

/** Loads the client only now, so that a queue without a forge never pays for it. */
export async function openForge(
  config: ForgeConfig,
  env: NodeJS.ProcessEnv,
  timeoutMs: number,
): Promise<Forge> {
  return config.type === 'github'
    ? new (await import('./github/github')).GitHub(config, env, timeoutMs)
    : new (await import('./gitea/gitea')).Gitea(config, env, timeoutMs);
}

/** A URL that has its own credentials keeps them. */
export const gitUsesToken = (remoteUrl: string): boolean => /^https?:\/\/[^/@]+(\/|$)/.test(remoteUrl);
