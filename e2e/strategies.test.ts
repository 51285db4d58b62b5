import { story } from './support';

const SECOND = 'Second Author <second@example.com>';

test(
  'each strategy gives its own shape, and authors and trailers survive',
  story({}, async (world) => {
    const { repo } = world;
    world.ci.runFreely();
    for (const name of ['squash', 'rebase', 'merge']) {
      await repo.commit(name, { [`${name}-1`]: '' }, { message: `${name} one\n\nFixes: #1` });
      await repo.commit(name, { [`${name}-2`]: '' }, { message: `${name} two`, author: SECOND });
    }
    const ids = [];
    for (const strategy of ['squash', 'rebase', 'merge'])
      ids.push(await world.submit(strategy, { strategy }));

    expect(await world.outcomes(...ids)).toEqual(['landed', 'landed', 'landed']);
    expect(await repo.log()).toEqual(['squash one', 'rebase one', 'rebase two', 'Merge merge (main/3)']);
    const show = (format, commit) => repo.onRemote('show', '-s', `--format=${format}`, commit);
    expect(await show('%an%n%(trailers)', 'main~3')).toBe(`Tester\nFixes: #1\nCo-authored-by: ${SECOND}\n`);
    expect(await show('%an <%ae>, %cn', 'main~1')).toBe(`${SECOND}, landq`);
    expect(await repo.onRemote('rev-parse', 'main^2')).toBe(await repo.tip('merge'));
    expect(await repo.files()).toHaveLength(7);
  }),
);

test(
  'a stack lands whole or not at all',
  story({}, async (world) => {
    const { repo } = world;
    world.ci.runFreely();
    await repo.commit('low', { 'file.txt': 'low\n' });
    await repo.commit('broken', { BAD: '' }, { from: 'low' });
    await repo.commit('high', { 'file.txt': 'high\n' }, { from: 'low' });

    expect(await world.outcomes(await world.submit(['low', 'broken']))).toEqual(['rejected: build-failed']);
    expect(await repo.log()).toEqual([]);
    expect(await world.outcomes(await world.submit(['low', 'high']))).toEqual(['landed']);
    expect(await repo.log()).toEqual(['low', 'high']);
    expect(await repo.read('file.txt')).toBe('high');
  }),
);

test(
  "a change built on another's request lands only its own diff, and only if that one lands",
  story({}, async (world) => {
    const low = await world.land('low', { 'file.txt': 'low\n' });
    const high = await world.land('high', { 'file.txt': 'high\n' }, { from: 'low' });
    const bad = await world.land('bad', { BAD: '' });
    const fix = await world.land('on-bad', { BAD: null, 'more.txt': '' }, { from: 'bad' });
    await world.ci.running(fix);
    world.ci.runFreely();

    expect(await world.outcomes(low, high, bad, fix)).toEqual([
      'landed',
      'landed',
      'rejected: build-failed',
      'rejected: invalid',
    ]);
    const later = await world.land('later', { 'file.txt': 'later\n' }, { from: 'high' });
    expect(await world.outcomes(later)).toEqual(['landed']);
    expect(await world.repo.log()).toEqual(['low', 'high', 'later']);
  }),
);

test(
  'a new commit on a ref replaces its request, and a repeat gives the first request',
  story({}, async (world) => {
    const first = await world.land('a', { one: '' }, { idempotencyKey: 'key' });
    expect([await world.submit('a'), await world.submit('refs/heads/a')]).toEqual([first, first]);
    const second = await world.land('a', { two: '' });
    world.ci.runFreely();

    expect(await world.outcomes(first, second)).toEqual(['rejected: stale', 'landed']);
    expect(await world.repo.files()).toEqual(['README', 'one', 'two']);
    expect(await world.submit('gone-by-now', { idempotencyKey: 'key' })).toBe(first);
  }),
);

test(
  'any valid ref name lands, as do tags and bare commits',
  story({}, async (world) => {
    const { repo } = world;
    world.ci.runFreely();
    const ids = [];
    for (const [n, name] of [
      'a/b.c',
      'ünï-🚂',
      '$(id);`id`\'"&',
      '@x',
      'deadbeef',
      'Case',
      'case',
    ].entries()) {
      ids.push(await world.land(name, { [`file ${n}`]: '' }));
    }
    await repo.commit('-dash', { dash: '' });
    ids.push(await world.submit('refs/heads/-dash'));
    ids.push(await world.submit((await repo.commit('bare', { bare: '' })).slice(0, 10)));
    await repo.commit('tagged', { tagged: '' });
    await repo.git('tag', '--annotate', '--message=v1', 'v1');
    await repo.git('push', '--quiet', 'origin', 'v1');
    ids.push(await world.submit('v1'));

    expect(new Set(await world.outcomes(...ids))).toEqual(new Set(['landed']));
    expect(await repo.files()).toHaveLength(11);
  }),
);

test(
  'odd histories land, or get one clear refusal',
  story({ files: { 'shared.txt': 'start\n' } }, async (world) => {
    const { repo } = world;
    world.ci.runFreely();

    // The branch resolved a conflict in a merge, which a replay would drop.
    await repo.commit('resolved', { 'shared.txt': 'theirs\n' });
    await repo.commit('main', { 'shared.txt': 'ours\n' }, { message: 'direct' });
    const direct = await repo.tip();
    await repo.checkOut('resolved');
    await repo.git('merge', direct).catch(() => undefined);
    await repo.commitHere({ 'shared.txt': 'both\n' });
    await repo.push('resolved');
    expect(await world.outcomes(await world.submit('resolved', { strategy: 'rebase' }))).toEqual(['landed']);
    expect(await repo.read('shared.txt')).toBe('both');

    const merged = await world.land('undone', { undone: '' }, { strategy: 'merge' });
    await world.ended(merged);
    await repo.commit('main', { undone: null }, { message: 'revert' });
    const again = await world.ended(await world.submit('undone'));
    expect(again.reason).toMatchObject({
      kind: 'invalid',
      message: expect.stringMatching(/since been reverted/),
    });

    await repo.git('checkout', '--quiet', '--orphan', 'orphan');
    await repo.commitHere({ other: '' });
    await repo.push('orphan');
    const orphan = await world.ended(await world.submit('orphan'));
    expect(orphan.reason).toEqual({ kind: 'invalid', message: 'orphan shares no history with the target.' });

    const before = await repo.tip();
    expect((await world.ended(await world.land('empty', {}))).reason?.kind).toBe('already-landed');
    expect(await repo.tip()).toBe(before);
  }),
);
