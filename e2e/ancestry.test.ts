import { story } from './support';

const STRATEGIES = ['squash', 'rebase', 'merge'];

async function expectRefusal(world, id, ...named) {
  const { status, reason } = await world.ended(id);
  expect([status, reason.kind]).toEqual(['rejected', 'invalid']);
  for (const text of named) expect(reason.message).toContain(text);
}

async function rewind(repo, sha) {
  await repo.checkOut(sha);
  await repo.push('main');
}

test(
  'two changes that append to a file with merge=union both land',
  story({ files: { '.gitattributes': 'NEWS merge=union\n', NEWS: 'old\n' } }, async (world) => {
    const { repo } = world;
    const ids = [await world.land('a', { NEWS: 'old\na\n' }), await world.land('b', { NEWS: 'old\nb\n' })];
    world.ci.runFreely();
    expect(await world.outcomes(...ids)).toEqual(['landed', 'landed']);
    expect(await repo.read('NEWS')).toBe('old\na\nb');
  }),
);

test(
  'a merge that changes no file makes its branch an ancestor',
  story({}, async (world) => {
    const { repo } = world;
    world.ci.runFreely();
    const release = await repo.commit('release', { version: '1.0' });
    await repo.checkOut('main');
    await repo.git('merge', '--quiet', '--no-edit', '--strategy=ours', release);
    await repo.push('record');

    const { reason } = await world.ended(await world.submit('record', { strategy: 'merge' }));
    expect(reason.kind).toBe('landed');
    expect(await repo.onRemote('merge-base', 'main', 'release')).toBe(release);
    expect(await repo.files()).toEqual(['README']);

    // The content of `release` was never on the target, so nothing has been reverted.
    expect(await world.outcomes(await world.land('release', { hotfix: '' }, { strategy: 'merge' }))).toEqual([
      'landed',
    ]);
    expect(await repo.files()).toEqual(['README', 'hotfix']);
  }),
);

test(
  'a fix to a reverted branch lands with the rest of it, or is refused with the name of the revert',
  story({ files: { list: 'start\n' } }, async (world) => {
    const { repo } = world;
    world.ci.runFreely();
    for (const strategy of ['merge', 'rebase']) {
      await world.ended(await world.land(strategy, { [strategy]: '' }, { strategy }));
      await repo.commit(`beside-${strategy}`, { [`beside-${strategy}`]: '' });
      const revert = await repo.commit('main', { [strategy]: null }, { message: 'take it out' });
      await repo.commit('main', { [`after-${strategy}`]: '' });

      await expectRefusal(world, await world.land(strategy, { fix: '' }, { strategy }), revert);
      // This one only happens to have been branched from the target before the revert.
      expect(await world.outcomes(await world.submit(`beside-${strategy}`))).toEqual(['landed']);
    }

    // The author does as the refusal says.
    await repo.checkOut('main');
    await repo.git('merge', '--quiet', '--no-edit', await repo.tip('merge'));
    await repo.commitHere({ merge: '' });
    await repo.push('merge');
    expect(await world.outcomes(await world.submit('merge', { strategy: 'merge' }))).toEqual(['landed']);
    expect(await repo.files()).toEqual(expect.arrayContaining(['merge', 'fix']));

    // A later edit beside the reverted lines does not hide the revert.
    await world.ended(await world.land('edited', { list: 'start\nedited\n' }, { strategy: 'merge' }));
    const revert = await repo.commit('main', { list: 'start\n' }, { message: 'Revert "edited"' });
    await repo.commit('main', { list: 'start\nother\n' });
    await expectRefusal(world, await world.land('edited', { more: '' }), revert);

    await world.ended(await world.land('squashed', { squashed: '' }));
    await repo.commit('main', { squashed: null });
    expect(await world.outcomes(await world.land('squashed', { mended: '' }))).toEqual(['landed']);
    expect(await repo.files()).toEqual(expect.arrayContaining(['squashed', 'mended']));
  }),
);

test(
  'a fix in flight does not land alone when its branch is reverted, by a push or by a request ahead',
  story({}, async (world) => {
    const { repo } = world;
    await repo.commit('a', { a: '' });
    await repo.commit('b', { b: '' });
    await repo.checkOut('main');
    for (const branch of ['a', 'b'])
      await repo.git('merge', '--quiet', '--no-ff', '--no-edit', await repo.tip(branch));
    await repo.push('main');

    const fixOfA = await world.land('a', { 'fix-a': '' }, { strategy: 'merge' });
    await world.ci.running(fixOfA);
    const revert = await repo.commit('main', { a: null });
    const undoB = await world.land('undo-b', { b: null });
    const fixOfB = await world.land('b', { 'fix-b': '' }, { strategy: 'merge' });
    await world.until(fixOfB, 'to have a place', ({ status }) => status !== 'accepted');
    world.ci.runFreely();

    await expectRefusal(world, fixOfA, revert);
    expect(await world.outcomes(undoB, fixOfB)).toEqual(['landed', expect.stringMatching(/^rejected/)]);
    expect(await repo.files()).toEqual(['README']);
  }),
);

test(
  'a commit that was purged from the target comes back with no change, in flight or later',
  story({}, async (world) => {
    const { repo } = world;
    const start = await repo.tip();
    // landq sees only the second of these as the tip.
    const secret = await repo.commit('main', { secret: '' });
    await repo.commit('main', { more: '' });
    for (const strategy of STRATEGIES)
      await repo.commit(`later-${strategy}`, { [strategy]: '' }, { from: secret });
    const inFlight = [];
    for (const strategy of STRATEGIES) inFlight.push(await world.land(strategy, undefined, { strategy }));
    const clean = await world.land('clean', undefined, { from: start });
    await world.until(clean, 'to have a place', ({ status }) => status !== 'accepted');
    await rewind(repo, start);
    world.ci.runFreely();

    for (const id of inFlight) await expectRefusal(world, id, secret, 'force push');
    for (const strategy of STRATEGIES)
      await expectRefusal(world, await world.submit(`later-${strategy}`, { strategy }), secret, 'force push');
    expect(await world.outcomes(clean)).toEqual(['landed']);
    expect(await repo.files()).toEqual(['README', 'clean.txt']);

    // A squash has another ID than the commit that `on-clean` is written on.
    const squash = await repo.tip();
    await rewind(repo, start);
    await expectRefusal(
      world,
      await world.land('on-clean', undefined, { from: 'clean' }),
      squash,
      'force push',
    );

    await rewind(repo, secret);
    expect(await world.outcomes(await world.submit('later-merge'))).toEqual(['landed']);
  }),
);
