import { expect, test } from '@jest/globals';
import { waitFor } from '@landq/testing';
import { CHECK, type Play } from '../scene';

/** Whose word counts, and for which code. */
export function authority(play: Play): void {
  test(
    'only someone who may merge submits, a draft lands under its new title, and a near miss is answered',
    play({ queue: { build: { command: 'true' } }, forge: { squashMessage: 'title' } }, async (scene) => {
      const { world, stage } = scene;
      await stage.limitMergesTo(['bob']);
      await world.repo.commit('release/2.4', { 'version.txt': '2.4' });
      const pull = await scene.open('a');
      const backport = await scene.open('b', undefined, { base: 'release/2.4' });
      await stage.rename(pull, 'WIP: lamp');

      await stage.say(pull, '/land');
      await stage.say(pull, 'LGTM /land', 'mallory');
      await stage.say(pull, 'LGTM /land', 'bob');
      await stage.say(backport, '/land', 'bob');
      await scene.notice(
        pull,
        /@alice[^]*alice is not (on the merge allowlist of|among those who may push to) main/,
      );
      await scene.notice(backport, /release\/2.4 has no queue/);
      expect(await scene.notice(pull, /on a line of its own/)).toContain('@bob');
      expect(await scene.requests()).toEqual([]);

      const id = await scene.submitting(() => stage.say(pull, '/land', 'bob'));
      await world.waitingOn(id, /marked as ready/);
      await stage.rename(pull, 'Add a lamp');
      expect(await world.outcomes(id)).toEqual(['landed']);
      expect(await world.repo.log()).toEqual(['Add a lamp (#1)']);
    }),
  );

  test(
    "a push to a fork between a writer's command and landq's read takes nobody's word with it",
    play({ queue: { build: { checks: [CHECK] } } }, async (scene) => {
      const { world, stage } = scene;
      const pull = await scene.open('a', undefined, { fork: true });
      const swapped = await world.repo.commit(
        'swapped',
        { 'steal.sh': '' },
        { from: (await stage.pull(pull)).sha },
      );
      await world.stop();
      await stage.say(pull, '/land');
      await stage.say(pull, `/try ${swapped.slice(0, 7)}`, 'bob');
      await stage.review(pull, 'bob', true, '/land');
      await stage.pushToFork(pull, swapped);
      await world.start();

      const refusals = async (): Promise<string[]> =>
        (await stage.replies(pull)).filter((body) => /pushed to after the command/.test(body));
      await waitFor('three refusals', async () => (await refusals()).length === 3);
      expect([await scene.requests(), await world.ci.builds()]).toEqual([[], []]);
      await world.api.cancel(await scene.land(pull, `/land ${swapped}`));
    }),
  );

  test(
    'both comments on a conflict name the change that caused it, and a failed build has no landing time',
    play({}, async (scene) => {
      const { world, stage } = scene;
      const page = (first: string, last: string) => ({ page: `${first}\n${'-\n'.repeat(9)}${last}\n` });
      await world.repo.commit('main', page('top', 'end'));
      const pulls = [
        await scene.open('rival', page('TOP', 'end')),
        await scene.open('loser', page('Top', 'end')),
        await scene.open('bystander', page('top', 'END')),
        await scene.open('broken', { BAD: '' }),
      ] as const;
      const [rival, loser, bystander, broken] = pulls;
      const ahead = [await scene.land(rival), await scene.land(bystander)];
      const failed = await scene.land(broken);
      await world.ci.fail(failed, { onTopOf: ahead });
      expect(await scene.reply(broken, /Its build failed/)).not.toContain('expected to land');
      await world.api.cancel(failed);

      await scene.land(loser);
      world.ci.runFreely();
      await scene.reply(loser, /It conflicts with #1 in page\./);
      await scene.notice(loser, /It conflicts with #1 in:/);
      expect((await stage.replies(loser)).join()).not.toContain('#3');
    }),
  );
}
