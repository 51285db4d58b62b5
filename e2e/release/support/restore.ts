import type { ServerUrls } from './database';
import type { Pin } from './pin';
import { Site } from './site';

/** Longer than any lease or backoff, and shorter than any timeout or expiry. */
const DOWNTIME_MS = 60_000;

const TIME = /(?<![\w.-])\d{13}(?![\w.-])|\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d{3})?Z/g;

/** Moves every time in a text, whether it is written in milliseconds or as ISO 8601. */
function shiftTimes(text: string, byMs: number): string {
  return text.replace(TIME, (time) => {
    if (!time.endsWith('Z')) return String(Number(time) + byMs);
    const shifted = new Date(Date.parse(time) + byMs).toISOString();
    return time.includes('.') ? shifted : shifted.replace('.000', '');
  });
}

export interface Restored {
  site: Site;
  /** Turns the times, the places and the receiver's key in an observation back into those of the pin. */
  asPinned<Value>(value: Value): Value;
}

/** Sets a pin up as if its release had crashed a minute ago, so that today's date has no effect. */
export async function restore(pin: Pin, checkout: string, servers: ServerUrls): Promise<Restored> {
  const site = await Site.create({ checkout, servers, config: pin.read('landq.yaml') });
  const { madeAt, receiverKey, forge } = pin.manifest;
  // Forges tell time in whole seconds.
  const shiftMs = Math.round((Date.now() - DOWNTIME_MS - madeAt) / 1000) * 1000;

  try {
    const dump = site.withPlaces(shiftTimes(pin.read('dump.sql'), shiftMs));
    await site.database.query(dump.replaceAll(receiverKey, site.receiver.key));
    Object.assign(site.forge.state, JSON.parse(shiftTimes(JSON.stringify(forge), shiftMs)));
    for (const [queue, repo] of site.repos) {
      await repo.onRemote('fetch', '--quiet', pin.path(`${queue}.bundle`), '+refs/*:refs/*');
    }
  } catch (error) {
    await site.destroy();
    throw error;
  }

  return {
    site,
    asPinned: <Value>(value: Value) =>
      JSON.parse(
        shiftTimes(site.withoutPlaces(JSON.stringify(value)), -shiftMs).replaceAll(
          site.receiver.key,
          receiverKey,
        ),
      ) as Value,
  };
}
