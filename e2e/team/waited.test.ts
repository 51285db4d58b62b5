import { story } from '../support';

const total = (waited) => Object.values(waited).reduce((sum, sec) => sum + sec, 0);
const lifeSec = ({ createdAt, endedAt }) => (Date.parse(endedAt) - Date.parse(createdAt)) / 1000;

test(
  'each wait is put down to its cause, the parts add up, and stats name the change that held others up',
  story({ queue: { buildBudget: 2 } }, async (world) => {
    const { api, ci } = world;
    const from = new Date().toISOString();
    const grows = (id, part) =>
      world.until(id, `to spend a second on ${part}`, ({ waited }) => waited[part] >= 1);
    const [slow, quick, last] = [
      await world.land('slow'),
      await world.land('quick'),
      await world.land('last'),
    ];
    await ci.running(quick);
    await grows(last, 'slotSec');
    await ci.pass(quick);
    await grows(quick, 'aheadSec');
    await ci.pass(slow);
    await world.ended(quick);
    await api.pause();
    await ci.pass(last);
    await grows(last, 'heldSec');
    world.pushes.hold();
    await api.resume();
    await grows(last, 'landingSec');
    world.pushes.allow();
    await world.ended(last);
    await api.cancel(await world.land('dropped'));

    const requests = await Promise.all([slow, quick, last, 'main/4'].map(world.ended));
    for (const request of requests) expect(total(request.waited)).toBeCloseTo(lifeSec(request), 3);
    expect(requests[0].waited).toMatchObject({ aheadSec: 0, heldSec: 0 });
    expect(requests[0].waited.buildSec).toBeGreaterThan(2);
    expect(requests[1].waited.aheadSec).toBeGreaterThanOrEqual(1);
    for (const part of ['slotSec', 'heldSec', 'landingSec'])
      expect(requests[2].waited[part]).toBeGreaterThanOrEqual(1);

    const stats = await api.stats({ from });
    expect(stats.total).toMatchObject({ landed: 3, cancelled: 1 });
    expect(total(stats.total.waited)).toBeCloseTo(total(requests.slice(0, 3).map(lifeSec)) / 3, 3);
    expect(stats.slowestChanges).toMatchObject([{ request: slow, name: 'slow', heldUp: 1 }]);
    expect(stats.slowestScopes).toMatchObject([{ scope: '*' }]);
    expect((await api.stats({ from: '2020-01-01', to: '2020-01-02' })).total).toMatchObject({
      landed: 0,
      waited: null,
    });
    await expect(api.stats({ from: '2020-01-02', to: '2020-01-01' })).rejects.toThrow(
      'from: must be before "to"',
    );
    await expect(api.stats({ from: 'Tuesday' })).rejects.toThrow('from: must be a time');

    const { requests: replayed, leftOut, scenarios } = await api.replay({ from });
    expect([replayed, leftOut]).toEqual([3, 1]);
    expect(scenarios.map(({ name }) => name)).toEqual([
      'Present settings',
      '3 slots',
      '4 slots',
      'Up to 4 changes in a build',
      'No flakes',
    ]);
    expect(scenarios[1].p95Sec).toBeLessThanOrEqual(scenarios[0].p95Sec);
    expect((await world.cli('stats', '--from', '1h', '--replay')).stdout).toMatch(
      /Changes ahead .*main\/1 +slow +held up 1.*What happened.*is off by/s,
    );
  }),
);

test(
  'a build that was repeated after a flake is time that a replay without flakes saves',
  story({ queue: { build: { retries: 1 } } }, async (world) => {
    const a = await world.land('a');
    await world.until(a, 'to be built for a second', ({ waited }) => waited.buildSec >= 1);
    await world.ci.flake(a);
    await world.ci.pass(a);
    await world.ended(a);

    const { real, scenarios } = await world.api.replay({ period: '1h' });
    expect(scenarios[0].ciSec).toBeCloseTo(real.ciSec, 2);
    expect(scenarios.at(-1).ciSec).toBeLessThan(real.ciSec);

    // While the bare target is built, a change that has failed is not waiting for a slot.
    const broken = await world.land('broken', { BAD: '' });
    for (let run = 0; run < 2; run++) await world.ci.fail(broken);
    const bare = await world.ci.running(null);
    await world.until(
      broken,
      'to be set aside for a while',
      () => Date.now() > Date.parse(bare.createdAt) + 500,
    );
    const { createdAt, endedAt } = await world.ci.pass(null);
    world.ci.runFreely();
    const { waited } = await world.ended(broken);
    const own = await world.api.buildsFor(broken);
    expect(waited.buildSec).toBeGreaterThanOrEqual(
      [...own, { createdAt, endedAt }].reduce((sum, build) => sum + lifeSec(build), 0),
    );
  }),
);
