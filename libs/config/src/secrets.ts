import type { Config } from './schema';

/** Secrets are named by keys such as `tokenEnv`, wherever in the config they stand. */
export function secretNames(value: unknown): string[] {
  if (typeof value !== 'object' || value === null) return [];
  return Object.entries(value).flatMap(([key, inner]) =>
    key.endsWith('Env') && typeof inner === 'string' ? [inner] : secretNames(inner),
  );
}

/** The environment for commands that landq runs on a repository's behalf. */
export function withoutSecrets(env: NodeJS.ProcessEnv, config: Config): NodeJS.ProcessEnv {
  const secrets = new Set(secretNames(config));
  return Object.fromEntries(
    Object.entries(env).filter(([name]) => !name.startsWith('LANDQ_') && !secrets.has(name)),
  );
}
