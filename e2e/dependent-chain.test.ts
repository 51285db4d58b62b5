import { story } from './support';

test(
  'B, passed on top of A while A is being pushed, is woken by A/merged alone',
  story({ separate: true, env: { LANDQ_SWEEP_MS: '0' } }, async (world) => {
    const a = await world.land('a');
    const b = await world.land('b');
    const buildOfB = await world.ci.running(b, { onTopOf: [a] });

    world.pushes.hold();
    await world.ci.pass(a);
    await world.pushes.held();
    await world.ci.release(buildOfB);
    await world.quiet('runway');
    expect(await world.api.request(b)).toMatchObject({
      status: 'speculating',
      waitingOn: 'Waiting for the push ahead of it.',
    });
    const before = await world.intentIds('speculate');

    world.pushes.allow();

    expect(await world.outcomes(a, b)).toEqual(['landed', 'landed']);
    expect(await world.repo.log()).toEqual(['a', 'b']);
    expect((await world.intentIds('speculate')).slice(before.length)).toEqual([
      'main/batch/1/merged',
      'main/batch/2/merged',
    ]);
    expect(before).toEqual(expect.arrayContaining(['main/batch/1', 'main/batch/2/build-signal/2/passed']));
    expect(await world.intentIds('batch')).toEqual(['main/1', 'main/2']);
    expect(await world.intentIds('runway')).toEqual([
      'main/batch/1/merge-dispatch',
      'main/batch/2/merge-dispatch',
    ]);
    expect(await world.intentIds('conclude')).toEqual([
      'main/batch/1/conclude/merged',
      'main/batch/2/conclude/merged',
    ]);

    // runway has a disk of its own, and still pushed the very commit that was tested.
    expect(await world.api.request(b)).toMatchObject({
      landedSha: buildOfB.headSha,
      receipt: { oldTip: buildOfB.baseSha, newTip: buildOfB.headSha, builds: [buildOfB.id] },
    });
  }),
);

test(
  'a chain lands in order and leaves out its broken link',
  story({ separate: true }, async (world) => {
    const schema = await world.land('schema');
    const api = await world.land('api', { BAD: '' });
    const page = await world.land('page');
    await world.ci.running(page, { onTopOf: [schema, api] });

    await world.ci.fail(api, { onTopOf: [schema] });
    await world.ci.pass(page, { onTopOf: [schema] });
    await world.waitingOn(api, /Its build failed; waiting to learn whether main\/1 lands/);
    await world.ci.pass(schema);
    const { targetSha } = await world.ci.fail(api, { onTopOf: [] });

    expect(await world.outcomes(schema, api, page)).toEqual(['landed', 'rejected: build-failed', 'landed']);
    expect(await world.repo.log()).toEqual(['schema', 'page']);
    expect(targetSha).toBe(await world.repo.tip());
    expect((await world.api.request(api)).reason?.message).toMatch(
      new RegExp(`on the target at ${targetSha.slice(0, 12)} \\(exit 1\\)\\.\n[^]*found BAD`),
    );
    expect(await world.intentIds('conclude')).toContain('main/batch/2/conclude/speculate');
  }),
);

test(
  'batches that are ready together go in one push',
  story({}, async (world) => {
    const [a, b, c] = [await world.land('a'), await world.land('b'), await world.land('c')];
    await world.ci.pass(c, { onTopOf: [a, b] });
    await world.ci.pass(b, { onTopOf: [a] });
    await world.ci.pass(a);

    expect((await world.ended(c)).receipt).toMatchObject({ requests: [a, b, c], builds: [1, 2, 3] });
    expect(await world.repo.log()).toEqual(['a', 'b', 'c']);
  }),
);

test(
  'a landing that is handed back because the target moved is dispatched again, and lands',
  story({}, async (world) => {
    const a = await world.land('a');
    await world.ci.running(a);
    await world.repo.commit('main', { 'direct.txt': '' }, { message: 'direct' });
    await world.ci.pass(a);
    const second = await world.ci.pass(a);

    expect(await world.ended(a)).toMatchObject({ status: 'landed', landedSha: second.headSha });
    expect(await world.repo.log()).toEqual(['direct', 'a']);
    expect(await world.intentIds('runway')).toEqual([
      'main/batch/1/merge-dispatch',
      'main/batch/1/merge-dispatch/2',
    ]);
    expect(await world.intentIds('speculate')).toContain('main/batch/1/merge-returned/1');
  }),
);

test(
  'a direct push that wins the race against the push survives it',
  story({}, async (world) => {
    world.ci.runFreely();
    world.pushes.hold();
    const a = await world.land('a');
    await world.pushes.held();
    await world.repo.commit('main', { 'direct.txt': '' }, { message: 'direct' });
    world.pushes.allow();

    const { history } = await world.ended(a);
    expect(await world.repo.log()).toEqual(['direct', 'a']);
    expect(history.map(({ note }) => note)).toContain('Its landing was handed back: the target moved.');
  }),
);
