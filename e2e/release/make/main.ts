// Pins a release: npx tsx e2e/release/make/main.ts PATH-OF-A-BUILT-CHECKOUT
import { deepStrictEqual } from 'node:assert';
import { execFileSync } from 'node:child_process';
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { startServers } from '@landq/servers';
import { readCommands, readConfigKeys } from '../observe/cli';
import { upgrade } from '../observe/upgrade';
import type { ServerUrls } from '../support/database';
import { Pin } from '../support/pin';
import { makeFixture } from './fixture';

async function makePin(pin: Pin, release: string, servers: ServerUrls): Promise<void> {
  pin.record('commands', await readCommands(release));
  pin.record('config-keys', await readConfigKeys(release));
  // With the release's tsconfig, the imports of @landq/* in that file lead to the release's source.
  const tsconfig = join(release, 'tsconfig.base.json');
  const args = [join(__dirname, 'libraries.ts'), release, pin.folder];
  execFileSync(process.execPath, [require.resolve('tsx/cli'), '--tsconfig', tsconfig, ...args], {
    stdio: 'inherit',
  });

  console.error('Making the fixture');
  await makeFixture(pin, release, servers);
  console.error('Recording what the release does with it');
  await upgrade(pin, release, servers, (name, facts) => pin.record(name, facts));
  console.error('Checking that a second run gives the same');
  await upgrade(pin, release, servers, (name, facts) => deepStrictEqual(facts, pin.facts(name)));
}

async function main(release: string): Promise<void> {
  const { version } = JSON.parse(readFileSync(join(release, 'package.json'), 'utf8')) as { version: string };
  const scratch = mkdtempSync(join(tmpdir(), 'landq-pin-'));
  const servers = await startServers({ dataDir: scratch, say: console.error });
  try {
    const draft = new Pin(join(scratch, 'pin'));
    mkdirSync(draft.folder);
    await makePin(draft, release, { mysqlUrl: String(servers.mysqlUrl), redisUrl: String(servers.redisUrl) });

    const { folder } = Pin.of(version);
    rmSync(folder, { recursive: true, force: true });
    cpSync(draft.folder, folder, { recursive: true });
    console.log(`Pinned ${version} in ${folder}`);
  } finally {
    await servers.stop();
    rmSync(scratch, { recursive: true, force: true });
  }
}

const [release] = process.argv.slice(2);
if (!release) {
  console.error('Give the path of a built checkout of the release.');
  process.exit(2);
}
main(resolve(release)).then(
  () => process.exit(0),
  (error: unknown) => {
    console.error(error);
    process.exit(1);
  },
);
