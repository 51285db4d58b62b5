import { resolve } from 'node:path';
import type { ProviderConfig } from '@landq/config';
import which from 'which';
import { PRESETS } from './presets';

export interface AgentCommand {
  argv: string[];
  cwd: string;
  /** The process's whole environment. It inherits nothing from landq. */
  env: NodeJS.ProcessEnv;
  /** The values to hide wherever landq quotes the process's output. */
  secrets: string[];
}

/** Where an agent's process runs. */
export interface Place {
  cwd: string;
  /** It must hold none of landq's secrets. */
  env: NodeJS.ProcessEnv;
  /** The words that start a program in the sandbox. */
  prefix: string[];
  configFolder: string;
}

/** A provider cannot start, and `fix` says what to do about it. */
export class ProviderFault extends Error {
  constructor(
    readonly problem: string,
    readonly fix: string,
  ) {
    super(`${problem} ${fix}`);
  }
}

export function commandOf(
  provider: ProviderConfig,
  { cwd, env: base, prefix, configFolder }: Place,
): AgentCommand {
  const preset = provider.preset && PRESETS[provider.preset];
  const env = { ...base, ...preset?.env };
  const secrets: string[] = [];
  for (const [name, given] of Object.entries(provider.env)) {
    const value = typeof given === 'string' ? given : process.env[given.fromEnv];
    if (typeof given !== 'string') {
      if (!value)
        throw new ProviderFault(
          `Its provider needs ${given.fromEnv}, which is not set in landq's environment.`,
          'Set it, and restart landq.',
        );
      secrets.push(value);
    }
    env[name] = value;
  }

  // A relative path is resolved from the config file. Otherwise it would name a file in the clone, which the
  // agent can rewrite.
  const words = (provider.command ?? [preset?.program ?? '']).map((word) =>
    /^\.\.?\//.test(word) ? resolve(configFolder, word) : word,
  );
  const [program = ''] = words;
  if (!which.sync(program, { path: env.PATH, nothrow: true }))
    throw new ProviderFault(
      `The program ${program} is not installed.`,
      preset ? `Run: npm install -g ${preset.package}` : 'Install it, or correct "command".',
    );
  const flags = (preset?.flags ?? []).filter((flag) => !flag.startsWith('--') || !words.includes(flag));
  return { argv: [...prefix, ...words, ...flags], cwd, env, secrets };
}
