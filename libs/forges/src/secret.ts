import { readFileSync } from 'node:fs';
import type { ForgeConfig } from '@landq/config';
import { messageOf } from '@landq/faults';
import { ForgeFault } from './fault';

/** Where a secret is kept: in the environment variable `name`, or in the file of that name. */
export interface Secret {
  name: string;
  isFile: boolean;
}

function secretAt(variable?: string, file?: string): Secret | undefined {
  const name = variable ?? file;
  return name === undefined ? undefined : { name, isFile: variable === undefined };
}

/** The token, or the App's private key. */
export function credentialOf({ tokenEnv, app }: ForgeConfig): Secret {
  const secret = secretAt(tokenEnv ?? app?.privateKeyEnv, app?.privateKeyFile);
  if (!secret) throw new ForgeFault('the forge has neither a token nor an App');
  return secret;
}

export const webhookSecretOf = (config: ForgeConfig): Secret | undefined =>
  secretAt(config.webhookSecretEnv, config.webhookSecretFile);

function readSecretFile(file: string): string {
  try {
    return readFileSync(file, 'utf8');
  } catch (error) {
    throw new ForgeFault(
      `the file ${file} cannot be read (${(error as NodeJS.ErrnoException).code ?? messageOf(error)})`,
    );
  }
}

export function readSecret({ name, isFile }: Secret, env: NodeJS.ProcessEnv): string {
  const value = (isFile ? readSecretFile(name) : env[name])?.trim();
  if (value) return value;
  throw new ForgeFault(isFile ? `the file ${name} is empty` : `the environment variable ${name} is not set`);
}

/** Returns the token of a forge that is configured with `tokenEnv`, and not with a GitHub App. */
export function configuredToken(config: ForgeConfig, env: NodeJS.ProcessEnv): string {
  const secret = credentialOf(config);
  const token = readSecret(secret, env);
  // `fetch` would refuse such a header with an error message that contains the token.
  if (/[^!-~]/.test(token))
    throw new ForgeFault(`${secret.name} holds a space or another character that no token has`);
  return token;
}
