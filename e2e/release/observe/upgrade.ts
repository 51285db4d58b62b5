import type { ServerUrls } from '../support/database';
import type { Facts, Pin } from '../support/pin';
import { restore } from '../support/restore';
import { readAgentProtocol } from './agents';
import { readExitCodes } from './cli';
import { finish, readInFlight } from './finish';
import { readGauges, readMetrics } from './metrics';
import { readRoutes } from './routes';
import { readStored } from './stored';

/**
 * Opens a pin with the landq in `checkout`, reads it, and finishes its work. The release and the present code both
 * go through this, so their facts can be compared. `onFacts` hears each step's facts as soon as they are known.
 */
export async function upgrade(
  pin: Pin,
  checkout: string,
  servers: ServerUrls,
  onFacts: (name: string, facts: Facts) => void,
): Promise<void> {
  const { site, asPinned } = await restore(pin, checkout, servers);
  const note = (name: string, facts: Facts): void => onFacts(name, asPinned(facts));
  try {
    const gateway = await site.start('gateway');
    note('stored', { ...(await readStored(site, pin.manifest)), gauges: await readGauges(site) });
    note('routes', await readRoutes(site, pin.manifest));
    note('exit-codes', await readExitCodes(site));
    const inFlight = await readInFlight(site);
    await gateway.stop();

    site.openGatesToAgents();
    await site.start();
    for (const [name, facts] of Object.entries(await finish(site, inFlight))) note(name, facts as Facts);
    note('agent-protocol', await readAgentProtocol(site, pin.manifest));
    note('metrics', await readMetrics(site));

    const errors = site.log.split('\n').filter((line) => line && !/^\{"level":[1-4]0,/.test(line));
    if (errors.length > 0) throw new Error(`landq logged errors:\n${errors.join('\n')}`);
  } catch (error) {
    process.stderr.write(`landq's log:\n${site.log.slice(-6_000)}\n`);
    throw error;
  } finally {
    await site.destroy();
  }
}
