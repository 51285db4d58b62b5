import { waitFor } from '@landq/testing';
import { story, TOKEN, WORKERS } from './support';

const get = (url, token?) => fetch(url, { headers: token ? { authorization: `Bearer ${token}` } : {} });

test(
  'each worker answers for its health, the metrics tell a stuck queue, and the logs name what they are about',
  story({ separate: true, env: { LANDQ_HEALTH_PORT: '0' } }, async (world) => {
    for (const name of WORKERS) {
      const url = await world.processes.get(name)?.ready();
      expect([name, (await get(`${url}/healthz`)).status, (await get(`${url}/readyz`)).status]).toEqual([
        name,
        200,
        200,
      ]);
    }

    const { url } = world.api.connection;
    expect((await get(`${url}/metrics`)).status).toBe(401);
    async function metric(name) {
      const text = await (await get(`${url}/metrics`, TOKEN)).text();
      return Number(new RegExp(`^landq_${name}\\{queue="main"} (.*)$`, 'm').exec(text)?.[1]);
    }
    const a = await world.land('a');
    await world.ci.running(a);
    expect([await metric('requests_in_flight'), await metric('build_slots_in_use')]).toEqual([1, 1]);
    expect(await metric('oldest_request_age_seconds')).toBeGreaterThan(0);
    expect(await metric('seconds_since_progress')).toBeGreaterThan(0);

    await world.ci.pass(a);
    await world.ended(a);
    expect([await metric('oldest_request_age_seconds'), await metric('seconds_since_progress')]).toEqual([
      0, 0,
    ]);
    const line = await waitFor('its log line', () =>
      world.log.split('\n').find((text) => text.includes('a request ended')),
    );
    expect(JSON.parse(line)).toMatchObject({
      name: 'conclude',
      queue: 'main',
      request: a,
      intentId: 'main/batch/1/conclude/merged',
    });
  }),
);
