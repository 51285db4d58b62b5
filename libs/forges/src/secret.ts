import type { ForgeConfig } from '@landq/config';
import { ForgeFault } from './fault';

export function secretIn(env: NodeJS.ProcessEnv, name: string): string {
  const value = env[name]?.trim();
  if (!value) throw new ForgeFault(`the environment variable ${name} is not set`);
  return value;
}

export function tokenIn(env: NodeJS.ProcessEnv, name: string): string {
  const token = secretIn(env, name);
  // `fetch` would refuse such a header with an error message that contains the token.
  if (/[^!-~]/.test(token))
    throw new ForgeFault(`${name} holds a space or another character that no token has`);
  return token;
}

/** Returns the token of a forge that is configured with `tokenEnv`, and not with a GitHub App. */
export function configuredToken({ tokenEnv }: ForgeConfig, env: NodeJS.ProcessEnv): string {
  if (tokenEnv === undefined) throw new ForgeFault('forge.tokenEnv is not set');
  return tokenIn(env, tokenEnv);
}
