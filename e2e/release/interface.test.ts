import { join } from 'node:path';
import { readCommands, readConfigKeys } from './observe/cli';
import { readConfigDefaults } from './observe/config';
import { readMigrations } from './observe/migrations';
import { readPlatformPublish } from './observe/publish';
import { testServers } from './support/database';
import { Pin, pinnedVersions } from './support/pin';

const checkout = join(__dirname, '../..');

describe.each(pinnedVersions())('since release %s', (version) => {
  test.each([
    ['no command, argument or flag has gone or changed', 'commands', () => readCommands(checkout)],
    ['no config key has gone or changed', 'config-keys', () => readConfigKeys(checkout)],
    ['no default of the config has changed', 'config-defaults', readConfigDefaults],
    ['no migration has changed', 'migrations', readMigrations],
    ['the exports of platform-publish do the same', 'publish', () => readPlatformPublish(testServers())],
  ])('%s', async (_, name, read) => {
    expect(JSON.parse(JSON.stringify(await read()))).toMatchObject(Pin.of(version).facts(name));
  });
});
