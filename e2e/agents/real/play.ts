// Plays one story with one real program. real.test.ts starts it where loopback is the only network.
import { mkdirSync, mkdtempSync, writeFileSync } from 'node:fs';
import { networkInterfaces, tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { PRESET_KEYS, type PresetName } from '@landq/config';
import { story } from '../../support';
import { KEY, MockModel } from './mock-model';
import { STORIES } from './stories';

/** Points each program at the mock, and turns its telemetry and updates off. Returns the provider's `env`. */
function setUp(preset: PresetName, url: string): Record<string, string> {
  function writeSettings(name: string, content: string): void {
    mkdirSync(join(String(process.env.HOME), `.${preset}`), { recursive: true });
    writeFileSync(join(String(process.env.HOME), `.${preset}`, name), content);
  }
  if (preset === 'claude') return { ANTHROPIC_BASE_URL: url };
  if (preset === 'codex') {
    writeSettings(
      'config.toml',
      `openai_base_url = "${url}/v1"\ncheck_for_update_on_startup = false\n[analytics]\nenabled = false\n`,
    );
    return {};
  }
  const general = { enableAutoUpdate: false, enableAutoUpdateNotification: false };
  writeSettings(
    'settings.json',
    JSON.stringify({ general, privacy: { usageStatisticsEnabled: false }, telemetry: { enabled: false } }),
  );
  return { GOOGLE_GEMINI_BASE_URL: url };
}

/** It comes before Jest's own limit, so that a story that hangs still prints its transcript. */
async function failIfHung(): Promise<never> {
  await delay(270_000);
  throw new Error('The story hangs.');
}

async function main(preset: PresetName, name: string): Promise<void> {
  const play = STORIES[name];
  if (!play) throw new Error(`There is no story named ${name}.`);
  if (Object.keys(networkInterfaces()).join() !== 'lo')
    throw new Error("The programs call their makers' hosts, so loopback must be the only network.");
  const model = await new MockModel().start();
  const env = setUp(preset, model.url);
  const writable = mkdtempSync(join(tmpdir(), 'writable-'));
  const provider = {
    preset,
    env,
    writable: [writable],
    readable: [`~/.${preset}/config.toml`, `~/.${preset}/settings.json`],
  };
  const providers = { asking: provider, allowing: { ...provider, permissions: ['execute', 'edit'] } };
  await story(
    { env: { [PRESET_KEYS[preset]]: KEY }, config: () => ({ agents: { providers } }) },
    async (world) => {
      world.ci.runFreely();
      await Promise.race([play({ world, model, preset, writable }), failIfHung()]).catch(
        async (error: unknown) => {
          for (const { id } of JSON.parse((await world.cli('agent', 'list', '--json')).stdout) as {
            id: string;
          }[])
            console.error(
              (await world.cli('agent', 'list')).stdout,
              (await world.cli('agent', 'log', id, '--full')).stdout,
            );
          throw error;
        },
      );
    },
  )();
}

main(process.argv[2] as PresetName, String(process.argv[3])).then(
  () => process.exit(0),
  (error: unknown) => {
    console.error(error);
    process.exit(1);
  },
);
