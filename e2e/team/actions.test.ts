import { AccessClient, QueueClient } from '@landq/client';
import { waitFor } from '@landq/testing';
import { runCli, story } from '../support';

async function clientOf(world, name, role) {
  const { token } = await new AccessClient(world.api.connection).createToken({ name, role });
  return new QueueClient({ ...world.api.connection, token }, 'main');
}
const landqBranches = (world) => world.repo.git('ls-remote', 'origin', 'refs/heads/landq/*');

test.each(['squash', 'rebase', 'merge'])(
  'a revert of a %s undoes the whole request, keeps later work, and is built first',
  (strategy) =>
    story({ queue: { strategy } }, async (world) => {
      const { api, repo, ci } = world;
      ci.runFreely();
      await repo.commit('a', { one: '1' }, { message: 'first half' });
      const a = await world.land('a', { two: '2' });
      await world.ended(a);
      await world.ended(await world.land('later'));
      ci.hold();

      const [first, second] = await Promise.all([
        api.revert(a, { reason: 'Fixes #3, they said' }),
        api.revert(a, { reason: 'Fixes #3, they said' }),
      ]);
      expect([first.id, second.id, first.revertOf]).toEqual(['main/3', 'main/3', a]);
      await ci.pass(first.id);
      expect(await world.outcomes(first.id)).toEqual(['landed']);
      expect(await repo.files()).toEqual(['README', 'later.txt']);
      expect((await api.request(a)).revert).toBe(first.id);
      await expect(api.revert(a)).rejects.toThrow('has been reverted already, by main/3');
      await waitFor("the revert's branch to go", async () => (await landqBranches(world)) === '');
    })(),
);

test(
  'a revert that would break the target is rejected and can be retried, and what did not land cannot be reverted',
  story({}, async (world) => {
    const { api, ci } = world;
    ci.runFreely();
    await world.repo.commit('main', { X: '' });
    const a = await world.land('a', { X: null });
    await world.ended(a);
    await world.ended(await world.land('b', { Y: '' }));

    const { code, stdout } = await world.cli('revert', a, '--wait');
    expect([code, stdout]).toEqual([1, expect.stringContaining('X and Y clash')]);
    await expect(api.revert('main/3')).rejects.toThrow('is rejected, so there is nothing to revert');
    await world.ended(await world.land('c', { Y: null }));
    expect(await world.outcomes((await api.retry('main/3')).id)).toEqual(['landed']);
    expect(await world.repo.files()).toEqual(['README', 'X']);
  }),
);

test(
  'every action is recorded with who, when and why, and shows on the requests that it touched',
  story({}, async (world) => {
    const [alice, bob] = [await clientOf(world, 'alice', 'admin'), await clientOf(world, 'bob', 'submit')];
    const [a, b] = [await world.land('a'), await world.land('b')];
    await alice.pause('<b>deploy</b>');
    await alice.pause('<b>deploy</b>');
    await bob.bump(b, 5, 'customer waits');
    await bob.cancel(a, 'wrong branch');
    await expect(bob.bump(a, 1)).rejects.toThrow('main/1 is cancelled, so it no longer waits');
    await expect(bob.bump(b, 5_000)).rejects.toThrow('priority');
    await expect(bob.freeze({ reason: 'mine' })).rejects.toMatchObject({ status: 403 });
    const again = await bob.retry(a);
    await alice.quarantine({
      test: 't',
      classname: 'c',
      reason: 'races',
      until: new Date(Date.now() + 3_600_000).toISOString(),
    });
    await alice.resume();

    const { items } = await bob.activity();
    expect(
      items.toReversed().map(({ actor, kind, reason, request }) => [actor, kind, reason, request]),
    ).toEqual([
      ['alice', 'pause', '<b>deploy</b>', null],
      ['bob', 'bump', 'customer waits', b],
      ['bob', 'cancel', 'wrong branch', a],
      ['bob', 'retry', null, a],
      ['alice', 'quarantine', 'races', null],
      ['alice', 'resume', null, null],
    ]);
    const touching = async (id) => (await bob.request(id)).history.flatMap(({ action }) => action ?? []);
    expect(await touching(a)).toEqual(['pause']);
    expect(await touching(b)).toEqual(['pause', 'bump', 'quarantine', 'resume']);
    expect((await bob.request(a)).retry).toBe(again.id);
    expect((await world.cli('activity', b)).stdout).toMatch(
      /bob +changed the priority of main\/2 from 0 to 5 +customer waits/,
    );
    world.ci.runFreely();
  }),
);

test(
  'a person finds their own changes, with those that need them first',
  story({ queue: { pollInterval: '100ms' } }, async (world) => {
    const alice = await clientOf(world, 'alice', 'submit');
    world.ci.runFreely();
    for (const [branch, files] of [
      ['broken', { BAD: '' }],
      ['fix/cart-total', { a: '' }],
    ]) {
      await world.repo.commit(branch, files);
      await world.ended((await alice.submit({ changes: [branch] })).id);
    }
    await world.ended(await world.land('other', undefined, { author: 'Carol Lee <carol@example.com>' }));

    const ids = async (query) => (await alice.requests(query)).items.map(({ id }) => id);
    expect(await ids({ search: 'cart' })).toEqual(['main/2']);
    expect(await ids({ author: 'carol@example.com' })).toEqual(['main/3']);
    const { stdout } = await runCli(['list', '--mine', '--limit', '1'], {
      LANDQ_URL: alice.connection.url,
      LANDQ_TOKEN: alice.connection.token,
    });
    expect(stdout).toMatch(/\nmain\/1 +rejected +broken +Needs you: .*\nmain\/2 +landed .*\nMore with/);
    expect((await world.cli('list', '--search', 'Lee')).stdout).toMatch(/\nmain\/3 .*\n$/);

    // It needs its owner until anyone follows it up, its branch is deleted or it is dismissed.
    const needy = () => ids({ needs: 'owner' });
    await world.ended(await world.land('broken', { more: '' }));
    expect(await needy()).toEqual(['main/4']);
    expect((await world.cli('dismiss', 'main/4')).stdout).toBe('main/4 needs nobody.\n');
    expect(await needy()).toEqual([]);
    await expect(alice.dismiss('main/2')).rejects.toThrow('main/2 is landed, so there is nothing to dismiss');
    expect((await world.ended((await alice.retry('main/4')).id)).needsOwner).toBe(true);
    await world.repo.git('push', 'origin', ':broken');
    await waitFor('it to need nobody', async () => (await needy()).length === 0);
  }),
);
