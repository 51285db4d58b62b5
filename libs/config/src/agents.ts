import { z } from 'zod';
import { OPENED_PATHS, SandboxMode, Variables } from './access';
import { duration, list, named, oneOf, section, text, wholeNumber } from './values';

/** The Agent Client Protocol's kinds of tool call. */
const TOOL_KINDS = [
  'read',
  'edit',
  'delete',
  'move',
  'search',
  'execute',
  'think',
  'fetch',
  'switch_mode',
  'other',
] as const;

const ProviderName = z
  .string()
  .regex(/^[\w.-]{1,64}$/, 'a provider name is up to 64 letters, digits, ".", "_" or "-"');

/** The variable from which each preset's program reads its key. */
export const PRESET_KEYS = {
  claude: 'ANTHROPIC_API_KEY',
  codex: 'OPENAI_API_KEY',
  gemini: 'GEMINI_API_KEY',
} as const;
export type PresetName = keyof typeof PRESET_KEYS;

const Provider = section({
  preset: oneOf(['claude', 'codex', 'gemini'])
    .optional()
    .describe('A program whose command, sign-in, mode and flags landq knows'),
  command: list(text('a word'), 'words, such as [gemini, --acp]')
    .optional()
    .describe(
      'A program that speaks the Agent Client Protocol; a word that starts with ./ or ../ is a path from this file',
    ),
  env: Variables.default({}).describe(
    'Added to its environment. A variable named by fromEnv is a secret, which only it is given',
  ),
  authMethod: text("the ID of one of the agent's ways to sign in").optional(),
  permissions: z
    .union([oneOf(['refuse', 'allow', 'ask']), list(oneOf(TOOL_KINDS), 'kinds of tool call')])
    .optional()
    .meta({ default: 'refuse' })
    .describe(
      'The answer to its permission requests, or the kinds of tool call that are allowed. With a preset, the default is ask',
    ),
  otherwise: oneOf(['refuse', 'ask'])
    .default('refuse')
    .describe('The answer for a kind that `permissions` does not list'),
  askTimeout: duration()
    .prefault('30m')
    .describe('How long a person has to answer before the request is refused'),
  sandbox: SandboxMode.default('auto'),
  ...OPENED_PATHS,
  retries: wholeNumber(0, 10)
    .default(0)
    .describe('Redeliveries of a failed turn before it waits for a retry'),
  startTimeout: duration().prefault('1m'),
  turnTimeout: duration().prefault('2h'),
  cancelTimeout: duration()
    .prefault('15s')
    .describe('How long it has to heed a cancel before its process is ended'),
  idleTimeout: duration().prefault('30m').describe('How long its process is kept between turns'),
})
  .refine(({ preset, command }) => preset ?? command, {
    path: ['command'],
    error: 'is missing; give a list of words, or a "preset"',
  })
  .transform(({ preset, permissions = preset ? 'ask' : 'refuse', env, ...provider }) => ({
    ...provider,
    preset,
    permissions,
    env: { ...(preset && { [PRESET_KEYS[preset]]: { fromEnv: PRESET_KEYS[preset] } }), ...env },
  }));

export const Agents = section({
  providers: named(ProviderName, Provider),
  flush: oneOf(['all', 'off']).default('all').describe('Whether all that waits becomes one turn'),
  maxRounds: wholeNumber(1, 100)
    .default(3)
    .describe('Requests in a row that may fail before an agent must hear from a person'),
  maxProcesses: wholeNumber(1, 1_000).default(8).describe('Agent processes on each replica'),
});

export type AgentsConfig = z.infer<typeof Agents>;
export type ProviderConfig = z.infer<typeof Provider>;

/** The defaults for a config with no `agents` section, which stored agents still need. */
export const NO_AGENTS: AgentsConfig = Agents.parse({ providers: {} });
