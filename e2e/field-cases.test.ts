import { QueueClient } from '@landq/client';
import { waitFor } from '@landq/testing';
import { story } from './support';

test(
  'a squash of a branch that is behind the target holds only its own change',
  story({}, async (world) => {
    const { repo } = world;
    await repo.commit('a', { 'a.txt': 'a' });
    await repo.commit('b', { 'b.txt': 'b' });
    await repo.commit('main', { 'keep.txt': 'keep' });
    world.ci.runFreely();

    expect(await world.outcomes(await world.submit('a'), await world.submit('b'))).toEqual([
      'landed',
      'landed',
    ]);
    expect(await repo.files()).toEqual(['README', 'a.txt', 'b.txt', 'keep.txt']);
    expect(await repo.onRemote('diff', '--name-status', 'main~2', 'main~1')).toBe('A\ta.txt');
    expect(await repo.onRemote('diff', '--name-status', 'main~1', 'main')).toBe('A\tb.txt');
  }),
);

test(
  'a change that passed without its open dependency waits for it, and is rejected for the clash',
  story({}, async (world) => {
    const a = await world.land('a', { X: '' });
    // Because of its priority it is also built without A, so that it can overtake A.
    const b = await world.land('b', { Y: '' }, { priority: 1 });

    await world.ci.pass(b, { onTopOf: [] });
    await world.quiet();
    expect((await world.api.request(b)).status).toBe('speculating');
    await world.ci.pass(a, { onTopOf: [] });
    world.ci.runFreely();

    expect(await world.outcomes(a, b)).toEqual(['landed', 'rejected: build-failed']);
    expect(await world.repo.files()).toEqual(['README', 'X']);
  }),
);

test(
  'a branch that is force-pushed while it builds lands in neither version',
  story({}, async (world) => {
    const [a, b] = [await world.land('a'), await world.land('b')];
    const first = await world.repo.tip('a');
    await world.ci.pass(b, { onTopOf: [a] });
    const second = await world.repo.commit('a', { 'other.txt': '' }, { from: 'main' });
    await world.ci.pass(a);
    await world.ci.pass(b, { onTopOf: [] });

    expect(await world.outcomes(a, b)).toEqual(['rejected: stale', 'landed']);
    expect((await world.api.request(a)).reason?.message).toMatch(new RegExp(`${first}.*${second}`));
    expect(await world.repo.files()).toEqual(['README', 'b.txt']);
  }),
);

test(
  'a direct push during a build survives, and the change is judged on top of it',
  story({}, async (world) => {
    const a = await world.land('a', { X: '' });
    await world.ci.running(a);
    await world.repo.commit('main', { Y: '' }, { message: 'direct' });
    await world.ci.pass(a);
    world.ci.runFreely();

    expect(await world.outcomes(a)).toEqual(['rejected: build-failed']);
    expect(await world.repo.log()).toEqual(['direct']);

    world.ci.hold();
    const c = await world.land('c');
    await world.ci.running(c);
    await world.repo.commit('main', { 'harmless.txt': '' }, { message: 'harmless' });
    world.ci.runFreely();

    expect(await world.outcomes(c)).toEqual(['landed']);
    expect(await world.repo.log()).toEqual(['direct', 'harmless', 'c']);
  }),
);

test(
  'two changes with the same edit, and one that is on the target already, make one commit',
  story({}, async (world) => {
    const { repo } = world;
    await repo.commit('c', { 'c.txt': '' });
    await repo.push('main');
    const a = await world.land('a', { 'same.txt': 'same' });
    const b = await world.land('b', { 'same.txt': 'same' });
    const c = await world.submit('c');
    world.ci.runFreely();

    expect(await world.outcomes(a, b, c)).toEqual(['landed', 'landed', 'landed']);
    expect(await repo.log()).toEqual(['c', 'a']);
    expect((await world.api.request(b)).landedSha).toBe(await repo.tip());
  }),
);

describe('two changes that rewrite one line differently', () => {
  const files = { 'price list.txt': 'old\n' };

  test(
    'the second is rejected once the first lands, naming the path',
    story({ files }, async (world) => {
      const a = await world.land('a', { 'price list.txt': 'a\n' });
      const b = await world.land('b', { 'price list.txt': 'b\n' });
      await waitFor('the conflict', async () =>
        (await world.ci.builds()).some(({ status }) => status === 'conflict'),
      );
      await world.quiet();
      expect((await world.api.request(b)).status).toBe('speculating');
      await world.ci.pass(a);

      expect(await world.outcomes(a, b)).toEqual(['landed', 'rejected: conflict']);
      expect((await world.api.request(b)).reason).toMatchObject({
        message: expect.stringContaining('price list.txt'),
        paths: ['price list.txt'],
      });
    }),
  );

  test(
    'the second lands if the first fails',
    story({ files }, async (world) => {
      const a = await world.land('a', { 'price list.txt': 'a\n', BAD: '' });
      const b = await world.land('b', { 'price list.txt': 'b\n' });
      await waitFor('the conflict', async () =>
        (await world.ci.builds()).some(({ status }) => status === 'conflict'),
      );
      world.ci.runFreely();

      expect(await world.outcomes(a, b)).toEqual(['rejected: build-failed', 'landed']);
      expect(await world.repo.read('price list.txt')).toBe('b');
    }),
  );
});

test(
  'with only the branches 3.10 and release/2.x, each queue lands on its own target',
  story(
    {
      target: '3.10',
      config: (main) => ({
        queues: { main: { ...main, target: '3.10' }, 'release-2.x': { ...main, target: 'release/2.x' } },
      }),
    },
    async (world) => {
      const { repo } = world;
      const release = new QueueClient(world.api.connection, 'release-2.x');
      await repo.commit('release/2.x', { 'old.txt': '' });
      await repo.commit('fix', { 'fix.txt': '' }, { from: 'release/2.x' });
      world.ci.runFreely();

      const feature = await world.land('feature');
      await release.submit({ changes: ['fix'] });

      expect(await world.outcomes(feature)).toEqual(['landed']);
      await waitFor('the fix to land', async () => (await release.request(1)).status === 'landed');
      expect(await repo.log('3.10')).toEqual(['feature']);
      expect(await repo.log('release/2.x')).toEqual(['release/2.x', 'fix']);
      expect(await world.cli('list')).toMatchObject({
        code: 2,
        stderr: expect.stringContaining('--queue: main, release-2.x'),
      });
    },
  ),
);
