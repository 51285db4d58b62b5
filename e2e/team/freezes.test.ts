import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { waitFor } from '@landq/testing';
import { story } from '../support';

const DAYS = ['Sun', 'Mon', 'Tue', 'Wed', 'Thu', 'Fri', 'Sat'];
const weekTime = (hoursFromNow) => {
  const time = new Date(Date.now() + hoursFromNow * 3_600_000);
  return `${DAYS[time.getUTCDay()]} ${time.toISOString().slice(11, 16)}`;
};

test(
  'in a freeze builds go on, a hotfix passes those that are held and is tested without them, and they land afterwards',
  story({}, async (world) => {
    const { api, ci, repo } = world;
    expect(
      (await world.cli('freeze', '--reason', 'release 4.2', '--until', '2h', '--allow-priority', '100'))
        .stdout,
    ).toMatch(/^Freeze 1: main lands nothing below priority 100 until 20/);
    const [a, b] = [await world.land('a'), await world.land('b')];
    await ci.pass(a, { onTopOf: [] });
    await ci.pass(b, { onTopOf: [a] });
    const { until } = (await api.freezes()).items[0];
    expect(await api.request(a)).toMatchObject({
      status: 'speculating',
      expectedAt: null,
      waitingOn: expect.stringContaining(`release 4.2. It lasts until ${until}`),
    });

    const hotfix = await world.land('hotfix', undefined, { priority: 100 });
    await ci.pass(hotfix, { onTopOf: [] });
    expect(await world.outcomes(hotfix)).toEqual(['landed']);

    // A bump does the same for a request that has been built on a held one.
    await ci.pass(b);
    const { waited } = await world.until(b, 'to be held', (request) => request.waited.heldSec > 0.3);
    expect((await world.cli('bump', b, '100', '--reason', 'also urgent')).code).toBe(0);
    await ci.pass(b, { onTopOf: [] });
    expect(await world.outcomes(b)).toEqual(['landed']);
    expect(await repo.log()).toEqual(['hotfix', 'b']);
    expect((await api.request(b)).waited.heldSec).toBeGreaterThanOrEqual(waited.heldSec);
    expect((await world.cli('activity')).stdout).toMatch(
      /admin +passed the freeze "release 4.2" with main\/2, at priority 100 +also urgent\n.*\n.*admin +passed the freeze "release 4.2" with main\/3/,
    );

    // The end that a request gives is that of the last freeze which overlaps, even if that has not begun.
    const hoursAway = (hours) => new Date(Date.now() + hours * 3_600_000).toISOString();
    const audit = await api.freeze({ reason: 'audit', from: hoursAway(1), until: hoursAway(5) });
    const apart = await api.freeze({ reason: 'apart', from: hoursAway(6) });
    await world.waitingOn(a, RegExp(`release 4.2, and then audit. It lasts until ${audit.until}`));
    expect((await api.read()).frozenUntil).toBe(audit.until);
    for (const { id } of [audit, apart]) await api.unfreeze(id);

    const reverting = await world.cli('revert', hotfix);
    expect(reverting.stderr).toBe('A freeze holds main/4. To pass it, run: landq bump main/4 100\n');
    await api.cancel('main/4');

    ci.runFreely();
    expect((await world.cli('unfreeze')).stdout).toBe('Lifted freeze 1.\n');
    expect(await world.outcomes(a)).toEqual(['landed']);
    expect((await api.freezes()).items).toEqual([]);
    await expect(api.unfreeze(1)).rejects.toThrow('has no freeze 1');
    await expect(api.freeze({ reason: 'late', until: '2020-01-01T00:00:00Z' })).rejects.toThrow(
      'must be in the future',
    );
  }),
);

test(
  'a cancel and a pause that lose to a push say so, and a freeze holds a hotfix that is written on a held change',
  story({}, async (world) => {
    const { api, ci, pushes } = world;
    const latest = async (limit) =>
      (await api.activity({ limit })).items.map(({ summary, outcome }) => `${outcome}: ${summary}`);
    ci.runFreely();
    pushes.hold();
    const a = await world.land('a');
    await pushes.held();
    await api.cancel(a);
    expect(await latest(1)).toEqual(['pending: asked to cancel main/1 during its push']);
    await api.pause();
    pushes.allow();
    const { status, history } = await world.ended(a);
    expect([status, history.flatMap(({ action }) => action ?? [])]).toEqual([
      'landed',
      ['cancel', 'pause', 'pass'],
    ]);
    expect(await latest(3)).toEqual([
      'done: landed main/1 during the pause by admin, since its push had begun',
      'done: paused the queue',
      'too-late: was too late to cancel main/1, which had landed',
    ]);
    await api.resume();

    pushes.hold();
    const b = await world.land('b');
    await pushes.held();
    await api.cancel(b);
    pushes.refuse('no');
    rmSync(join(world.folder, 'pushes/hold-before'));
    expect(await world.outcomes(b)).toEqual(['cancelled']);
    expect(await latest(1)).toEqual(['done: cancelled main/2']);
    pushes.allow();

    const { id } = await api.freeze({ reason: 'release', allowPriority: 100 });
    await world.land('lower');
    const upper = await world.land('upper', undefined, { from: 'lower', priority: 100 });
    await world.until(upper, 'to be held', ({ waited }) => waited.heldSec > 0.1);
    await api.unfreeze(id);
  }),
);

test(
  'a freeze ends by itself, and its time counts as held',
  story({}, async (world) => {
    world.ci.runFreely();
    await world.api.pause();
    const a = await world.land('a');
    await world.waitingOn(a, /resumed/);
    await waitFor('its build to pass', async () => (await world.ci.builds())[0]?.status === 'passed');
    const { until } = await world.api.freeze({
      reason: 'a moment',
      until: new Date(Date.now() + 5_000).toISOString(),
    });
    await world.api.resume();

    const { status, endedAt, waited } = await world.ended(a);
    expect([status, endedAt >= until]).toEqual(['landed', true]);
    expect(waited.heldSec).toBeGreaterThan(3);
  }),
);

test(
  'an open-ended freeze holds when the clock steps back to before it was made',
  story({}, async (world) => {
    const { id } = await world.api.freeze({ reason: 'release' });
    await world.stop();
    const clock = join(world.folder, 'clock.js');
    writeFileSync(clock, 'const { now } = Date; Date.now = () => now() - 120_000;');
    await world.launch('up', [], { NODE_OPTIONS: `--require ${clock}` });

    const a = await world.land('a');
    await world.ci.pass(a);
    await world.quiet();
    expect((await world.api.read()).freezes).toMatchObject([{ id, active: true }]);
    expect((await world.api.request(a)).waitingOn).toMatch(/freeze to end: release/);
    await world.api.unfreeze(id);
    expect(await world.outcomes(a)).toEqual(['landed']);
  }),
);

test(
  'the freeze is checked again at the push',
  story({ separate: true }, async (world) => {
    await world.processes.get('runway').stop();
    const a = await world.land('a');
    await world.ci.pass(a);
    await waitFor('its landing to be dispatched', async () => (await world.intentIds('runway')).length > 0);
    const { id } = await world.api.freeze({ reason: 'just in time' });
    await world.launch('runway');

    await world.until(a, 'to be handed back', ({ history }) =>
      history.some(({ note }) => /handed back: the queue is frozen/.test(note)),
    );
    expect(await world.repo.log()).toEqual([]);
    await world.api.unfreeze(id);
    expect(await world.outcomes(a)).toEqual(['landed']);
  }),
);

test(
  'a weekly freeze holds requests until a reload takes it out',
  story(
    { queue: { freezes: [{ reason: 'weekend', from: weekTime(-1), until: weekTime(2) }] } },
    async (world) => {
      const a = await world.land('a', undefined, { priority: 1_000 });
      await world.ci.pass(a);
      await world.waitingOn(a, /freeze to end: weekend. It lasts until \w+ \d\d:\d\d UTC/);
      expect((await world.cli('unfreeze')).stderr).toMatch(/Only a weekly freeze/);

      world.options = {};
      await world.writeConfig();
      expect((await world.cli('reload')).code).toBe(0);
      expect(await world.outcomes(a)).toEqual(['landed']);
      expect(await world.ci.builds()).toHaveLength(1);
    },
  ),
);
