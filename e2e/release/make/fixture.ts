import { readFileSync } from 'node:fs';
import { hostname, tmpdir } from 'node:os';
import { join } from 'node:path';
import type { ServerUrls } from '../support/database';
import type { Manifest, Pin } from '../support/pin';
import { Site } from '../support/site';
import { makeSecrets } from './access';
import { checkCoverage } from './coverage';
import { Scenario } from './scenario';

async function save(pin: Pin, site: Site, secrets: Manifest['secrets']): Promise<void> {
  // The host's name is in a command build's owner, and in a stored config's source.
  const dump = site
    .withoutPlaces(await site.database.dump())
    .replaceAll(`'${hostname()}:`, "'worker:")
    .replaceAll(` on ${hostname()}'`, " on worker'");
  for (const path of [`${tmpdir()}/`, site.options.checkout, join(__dirname, '../..')]) {
    if (dump.includes(path)) throw new Error(`The dump names ${path}, a path of this machine.`);
  }
  pin.write('dump.sql', dump);
  pin.write('landq.yaml', site.options.config);
  for (const [queue, repo] of site.repos) {
    await repo.onRemote('bundle', 'create', '--quiet', pin.path(`${queue}.bundle`), '--all');
  }

  const forge = { ...site.forge.state, repo: undefined, syncing: undefined };
  const manifest: Manifest = { madeAt: Date.now(), receiverKey: site.receiver.key, secrets, forge };
  pin.record('manifest', manifest);
}

/** Has the release do work of every kind, kills it in the middle, and saves what it had stored. */
export async function makeFixture(pin: Pin, checkout: string, servers: ServerUrls): Promise<void> {
  const config = readFileSync(join(__dirname, 'landq.yaml'), 'utf8');
  const site = await Site.create({ checkout, servers, config });
  const scenario = await Scenario.on(site);
  try {
    await scenario.history();
    await scenario.crash();
    const secrets = await makeSecrets(site);
    await checkCoverage(site.database);
    await save(pin, site, secrets);
  } catch (error) {
    const loud = site.log.split('\n').filter((line) => !line.startsWith('{"level":30'));
    console.error(`landq's log:\n${loud.join('\n').slice(-3_000)}`);
    throw error;
  } finally {
    await scenario.end();
    await site.destroy();
  }
}
