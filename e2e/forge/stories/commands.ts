import { expect, test } from '@jest/globals';
import { waitFor } from '@landq/testing';
import type { Play } from '../scene';

export function commands(play: Play): void {
  test(
    'only a writer is obeyed, by comment or by label, and what cannot be done is answered',
    play({}, async (scene) => {
      const { world, stage } = scene;
      const pull = await scene.open('a');
      const stacked = await scene.open('b', undefined, { base: 'a' });
      const fork = await scene.open('c', undefined, { fork: true });
      const { sha } = await stage.pull(pull);

      await stage.say(pull, '/land', 'mallory');
      await stage.say(stacked, '/land');
      await stage.say(fork, '/land');
      await scene.notice(pull, /@mallory[^]*mallory may not write/);
      await scene.notice(stacked, /#2 is based on a, and the queue main lands on main/);
      await scene.notice(fork, /comes from a fork.*forge.allowForks/);
      await stage.say(pull, '/land 0123456');
      await scene.notice(pull, `is at ${sha}, not at 0123456`);
      await expect(world.submit(`refs/pull/${fork}/head`)).rejects.toThrow(/comes from a fork/);
      await expect(world.submit('#99')).rejects.toThrow(/has no pull request #99/);
      await expect(world.submit(`${stage.url}/other/shop/pull/1`)).rejects.toThrow(
        /is not a pull request of/,
      );
      expect(await scene.requests()).toEqual([]);

      const first = await scene.submitting(() => stage.label(pull));
      await scene.reply(pull, /In the queue/);
      await stage.say(pull, 'Urgent.\r\n/land priority 5\r\n', 'bob');
      await world.until(first, 'to gain priority', ({ priority }) => priority === 5);
      await stage.label(pull, false);
      expect((await world.ended(first)).reason?.message).toBe('The label "land" was taken off #1.');
      await scene.reply(pull, /Cancelled/);

      const second = await scene.submitting(() => stage.label(pull));
      await world.repo.commit('a', { 'a.txt': 'more' });
      await stage.pushed();
      expect(await world.outcomes(second)).toEqual(['rejected: stale']);
      await waitFor('the label to come off', async () => (await stage.pull(pull)).labels.length === 0);

      const third = await scene.land(pull);
      await stage.close(pull);
      const { reason, history } = await world.ended(third);
      expect([history[0]?.actor, reason?.message]).toEqual(['alice', '#1 was closed.']);

      const other = await scene.open('b');
      const rejected = await scene.land(other);
      await world.repo.commit('b', { 'b.txt': 'more' });
      await stage.pushed();
      expect(await world.ended(rejected)).toMatchObject({ status: 'rejected', needsOwner: true });
      await stage.close(other);
      await world.until(rejected, 'to need nobody', ({ needsOwner }) => !needsOwner);
    }),
  );

  test(
    'a stack lands whole with the merge strategy, and each of its pull requests reads as merged',
    play(
      { queue: { strategy: 'merge', build: { command: '! env | grep -e FORGE_TOKEN -e HOOK_KEY' } } },
      async (scene) => {
        const { world } = scene;
        const pulls = [await scene.open('a'), await scene.open('b', undefined, { base: 'a' })];

        const { code } = await world.cli('land', ...pulls.map((pull) => `#${pull}`), '--wait');

        expect(code).toBe(0);
        expect(await world.repo.log()).toEqual(['Merge #1 (main/1)', 'Merge #2 (main/1)']);
        for (const pull of pulls)
          expect(await scene.settled(pull)).toMatchObject({ state: 'merged', base: 'main' });
      },
    ),
  );
}
