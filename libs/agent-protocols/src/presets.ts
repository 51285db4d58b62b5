import type { PresetName } from '@landq/config';

/** What landq knows about running one vendor's program. */
export interface Preset {
  program: string;
  /** The npm package, at the version that landq is tested with. */
  package: string;
  flags: string[];
  env: Record<string, string>;
  authMethod?: string;
  /** The `_meta` of `session/new`. */
  sessionMeta?: Record<string, unknown>;
}

const codexSettings = (...settings: string[]): string[] => settings.flatMap((setting) => ['-c', setting]);

/** Each program is started so that it asks before it edits or runs anything, and so that it stores no key. */
export const PRESETS: Record<PresetName, Preset> = {
  claude: {
    program: 'claude-code-acp',
    package: '@zed-industries/claude-code-acp@0.16.2',
    flags: [],
    env: { CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1' },
    // A rule that asks beats one that allows, so a settings file in the repository cannot skip the question.
    sessionMeta: {
      claudeCode: {
        options: {
          extraArgs: {
            settings: JSON.stringify({
              permissions: { ask: ['Bash', 'Edit', 'Write', 'NotebookEdit', 'WebFetch'] },
            }),
          },
        },
      },
    },
  },
  codex: {
    program: 'codex-acp',
    package: '@zed-industries/codex-acp@0.16.0',
    // Its own sandbox makes `.git` read-only, so that it could not commit. It runs in landq's instead.
    flags: codexSettings(
      'cli_auth_credentials_store=ephemeral',
      'approval_policy=untrusted',
      'sandbox_mode=danger-full-access',
      'features.shell_snapshot=false',
    ),
    env: {},
    authMethod: 'openai-api-key',
  },
  gemini: {
    program: 'gemini',
    package: '@google/gemini-cli@0.72.0',
    // In a folder that it does not trust, it starts no MCP server and says nothing about that.
    flags: ['--acp', '--skip-trust', '--approval-mode=default'],
    env: {},
  },
};
