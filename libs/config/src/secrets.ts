import type { Variables } from './access';
import type { Config } from './schema';

/** Secrets are named by keys such as `tokenEnv`, wherever in the config they stand. */
export function secretNames(value: unknown): string[] {
  if (typeof value !== 'object' || value === null) return [];
  return Object.entries(value).flatMap(([key, inner]) =>
    key.endsWith('Env') && typeof inner === 'string' ? [inner] : secretNames(inner),
  );
}

/** landq's environment, without its own settings and the secrets that the config names. */
export function withoutSecrets(env: NodeJS.ProcessEnv, config: Config): NodeJS.ProcessEnv {
  const secrets = new Set(secretNames(config));
  return Object.fromEntries(
    Object.entries(env).filter(([name]) => !name.startsWith('LANDQ_') && !secrets.has(name)),
  );
}

/** Variables with their values. */
export interface ResolvedVariables {
  plain: Record<string, string>;
  secret: Record<string, string>;
  /** The names from `fromEnv` that have no value. */
  missing: string[];
}

export function resolveVariables(variables: Variables = {}, env = process.env): ResolvedVariables {
  const resolved: ResolvedVariables = { plain: {}, secret: {}, missing: [] };
  for (const [name, given] of Object.entries(variables)) {
    const secret = typeof given === 'string' ? undefined : env[given.fromEnv];
    if (typeof given === 'string') resolved.plain[name] = given;
    else if (secret) resolved.secret[name] = secret;
    else resolved.missing.push(given.fromEnv);
  }
  return resolved;
}
