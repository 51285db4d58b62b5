// Records the facts that come from the release's source. main.ts runs it with the release's tsconfig.
import { realpathSync } from 'node:fs';
import { readConfigDefaults } from '../observe/config';
import { readMigrations } from '../observe/migrations';
import { Pin } from '../support/pin';

const [release = '', folder = ''] = process.argv.slice(2);
if (!require.resolve('@landq/config').startsWith(realpathSync(release))) {
  throw new Error('The imports do not lead to the release.');
}

const pin = new Pin(folder);
pin.record('config-defaults', readConfigDefaults());
pin.record('migrations', readMigrations());
