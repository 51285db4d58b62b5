import { waitFor } from '@landq/testing';
import { isRunning, story } from './support';

test(
  'a cancel before batching ends the request without a build',
  story({}, async (world) => {
    await world.stop();
    await world.launch('up', ['--only', 'gateway,conclude']);
    const [a, b] = [await world.land('a'), await world.land('b')];
    expect(await world.api.cancel(a)).toMatchObject({ changes: [{ ref: 'a' }] });
    expect(await world.outcomes(a)).toEqual(['cancelled']);

    await world.stop();
    world.ci.runFreely();
    await world.start();

    expect(await world.outcomes(b)).toEqual(['landed']);
    expect((await world.ci.builds()).map(({ requests }) => requests)).toEqual([[b]]);
  }),
);

test(
  'a cancel in mid-build stops the process, and those behind are rebuilt without it',
  story({}, async (world) => {
    const [a, b] = [await world.land('a'), await world.land('b')];
    const build = await world.ci.running(a);
    const pid = await world.ci.pidOf(build);
    await world.ci.running(b, { onTopOf: [a] });

    await world.api.cancel(a);

    expect((await world.ci.ended(build.id)).status).toBe('cancelled');
    expect(await isRunning(pid)).toBe(false);
    await world.ci.pass(b, { onTopOf: [] });
    expect(await world.outcomes(a, b)).toEqual(['cancelled', 'landed']);
    expect(await world.repo.log()).toEqual(['b']);
  }),
);

test(
  'a cancel during the push loses to it',
  story({}, async (world) => {
    world.ci.runFreely();
    world.pushes.hold();
    const a = await world.land('a');
    await world.pushes.held();

    expect((await world.api.cancel(a)).status).toBe('landing');
    world.pushes.allow();

    expect(await world.outcomes(a)).toEqual(['landed']);
    expect(await world.repo.log()).toEqual(['a']);
  }),
);

test(
  'a cancel during a push that then fails takes effect',
  story({}, async (world) => {
    world.ci.runFreely();
    world.pushes.hold();
    const a = await world.land('a');
    await world.pushes.held();
    await world.api.cancel(a);
    await world.repo.commit('main', { 'direct.txt': '' }, { message: 'direct' });
    world.pushes.allow();

    expect(await world.outcomes(a)).toEqual(['cancelled']);
    expect(await world.repo.log()).toEqual(['direct']);
  }),
);

test(
  'a cancelled build holds its slot until it has stopped',
  story({ queue: { buildBudget: 1, build: { external: true } } }, async (world) => {
    const [a, b] = [await world.land('a'), await world.land('b')];
    const { id } = await world.ci.running(a);
    await world.api.cancel(a);
    await waitFor(
      'the build to be told to stop',
      async () => (await world.api.build(id)).status === 'stopping',
    );
    await world.quiet();
    expect(await world.ci.builds()).toHaveLength(1);
    await world.waitingOn(b, /build slot/);

    await world.api.report(id, { status: 'cancelled' });
    await world.api.report((await world.ci.running(b)).id, { status: 'passed' });

    expect(await world.outcomes(a, b)).toEqual(['cancelled', 'landed']);
  }),
);
