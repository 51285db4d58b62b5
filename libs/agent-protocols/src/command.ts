import { isAbsolute, resolve } from 'node:path';
import { type ProviderConfig, resolveVariables } from '@landq/config';
import { accessFor, pathsOfScript, Workspace, type WorkspaceHost } from '@landq/sandbox';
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

/** A provider cannot start, and `fix` says what to do about it. */
export class ProviderFault extends Error {
  constructor(
    readonly problem: string,
    readonly fix: string,
  ) {
    super(`${problem} ${fix}`);
  }
}

/** Makes a workspace for the program's clone at `dir`. The program may do there what a build may. */
export const workspaceFor = (
  host: WorkspaceHost,
  provider: ProviderConfig,
  dir?: string,
): Promise<Workspace> =>
  Workspace.create(host, accessFor(host, { ...provider, env: {} }, { isTrusted: false }), dir);

export async function commandOf(
  provider: ProviderConfig,
  workspace: Workspace,
  configFolder: string,
): Promise<AgentCommand> {
  const preset = provider.preset && PRESETS[provider.preset];
  const { plain, secret, missing } = resolveVariables(provider.env);
  if (missing.length > 0)
    throw new ProviderFault(
      `Its provider needs ${missing[0]}, which is not set in landq's environment.`,
      'Set it, and restart landq.',
    );
  // With CI set, some programs leave out what they do for a person, such as asking.
  const env = { ...workspace.env, CI: undefined, ...preset?.env, ...plain, ...secret } as NodeJS.ProcessEnv;

  // A relative path is resolved from the config file. Otherwise it would name a file in the clone, which the
  // agent can rewrite.
  const words = (provider.command ?? [preset?.program ?? '']).map((word) =>
    /^\.\.?\//.test(word) ? resolve(configFolder, word) : word,
  );
  const [program = ''] = words;
  const file = which.sync(program, { path: env.PATH, nothrow: true });
  if (!file)
    throw new ProviderFault(
      `The program ${program} is not installed.`,
      preset ? `Run: npm install -g ${preset.package}` : 'Install it, or correct "command".',
    );
  const flags = (preset?.flags ?? []).filter((flag) => !flag.startsWith('--') || !words.includes(flag));
  const prefix = await workspace.prefix([file, ...words.filter(isAbsolute)].flatMap(pathsOfScript));
  const secrets = [...Object.values(secret), ...workspace.secrets];
  return { argv: [...prefix, ...words, ...flags], cwd: workspace.dir, env, secrets };
}
