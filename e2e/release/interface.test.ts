import { join } from 'node:path';
import { readCommands, readConfigKeys } from './observe/cli';
import { readConfigDefaults } from './observe/config';
import { readMigrations } from './observe/migrations';
import { Pin, pinnedVersions } from './support/pin';

const checkout = join(__dirname, '../..');

/** A key that was required may become optional, since every file that was valid stays valid. */
function allowFewerRequired(observed, pinned) {
  if (!observed || !pinned || typeof observed !== 'object') return observed;
  for (const [key, value] of Object.entries(observed)) {
    const isSubset =
      key === 'required' && Array.isArray(value) && value.every((name) => pinned[key]?.includes(name));
    observed[key] = isSubset ? pinned[key] : allowFewerRequired(value, pinned[key]);
  }
  return observed;
}

describe.each(pinnedVersions())('since release %s', (version) => {
  test.each([
    ['no command, argument or flag has gone or changed', 'commands', () => readCommands(checkout)],
    ['no config key has gone or changed', 'config-keys', () => readConfigKeys(checkout)],
    ['no default of the config has changed', 'config-defaults', readConfigDefaults],
    ['no migration has changed', 'migrations', readMigrations],
  ])('%s', async (_, name, read) => {
    const pinned = Pin.of(version).facts(name);
    expect(allowFewerRequired(JSON.parse(JSON.stringify(await read())), pinned)).toMatchObject(pinned);
  });
});
