// Records the facts that come from the release's source. main.ts runs it with the release's tsconfig.
import { realpathSync } from 'node:fs';
import { readConfigDefaults } from '../observe/config';
import { readMigrations } from '../observe/migrations';
import { readPlatformPublish } from '../observe/publish';
import type { ServerUrls } from '../support/database';
import { Pin } from '../support/pin';

const [release = '', folder = '', servers = ''] = process.argv.slice(2);
if (!require.resolve('@landq/config').startsWith(realpathSync(release))) {
  throw new Error('The imports do not lead to the release.');
}

const pin = new Pin(folder);
pin.record('config-defaults', readConfigDefaults());
pin.record('migrations', readMigrations());
void readPlatformPublish(JSON.parse(servers) as ServerUrls).then((facts) => pin.record('publish', facts));
