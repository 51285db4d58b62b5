import { ForgeFault } from './fault';

export function secretIn(env: NodeJS.ProcessEnv, name: string): string {
  const value = env[name]?.trim();
  if (!value) throw new ForgeFault(`the environment variable ${name} is not set`);
  return value;
}

export function tokenIn(env: NodeJS.ProcessEnv, name: string): string {
  const token = secretIn(env, name);
  // fetch would quote a value that cannot be a header.
  if (/[^!-~]/.test(token))
    throw new ForgeFault(`${name} holds a space or another character that no token has`);
  return token;
}
