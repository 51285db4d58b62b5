import { expect, test } from '@jest/globals';
import { waitFor } from '@landq/testing';
import { CHECK, type Play, type Scene } from '../scene';

const BUILD = { build: { command: '! test -e BAD' } };

/** Pushes to a pull request's branch, and returns the request that follows without a command. */
const pushing = (scene: Scene, branch: string, files: Record<string, string | null>): Promise<string> =>
  scene.submitting(async () => {
    await scene.world.repo.commit(branch, files);
    await scene.stage.pushed();
  });

/** Returns once landq has read all that came before, which it shows by answering a command. */
async function afterARound(scene: Scene, pull: number, mark: string): Promise<void> {
  for (const sha of [`${mark}000000`, `${mark}111111`]) {
    await scene.stage.say(pull, `/try ${sha}`);
    await scene.notice(pull, `not at ${sha}`);
  }
}

/** Asking once. */
export function auto(play: Play): void {
  test(
    '/land auto lasts through a failed check, a rejection, a push and a lost approval, and tries no rejected head again',
    play({ queue: { ...BUILD, buildDuringReview: false } }, async (scene) => {
      const { world, stage } = scene;
      await stage.protect({ checks: ['lint'] });
      const pull = await scene.open('a', { BAD: '' });
      const bad = await world.repo.tip('a');
      await stage.check(bad, 'lint', 'failed');

      const first = await scene.land(pull, '/land auto priority 2');
      await world.waitingOn(first, /a fix or a rerun, since the check "lint" failed on #1/);
      await stage.check(bad, 'lint', 'passed');
      await scene.notice(pull, /did not land[^]*Push a fix\. The new commit is submitted by itself/);

      const second = await pushing(scene, 'a', { BAD: null, 'a.txt': 'draft' });
      await world.waitingOn(second, /"lint" to pass/);
      await world.repo.checkOut(bad);
      await world.repo.push('a');
      await stage.pushed();
      await world.ended(second);
      await afterARound(scene, pull, 'a');
      expect(await scene.requests()).toHaveLength(2);

      await world.api.pause();
      const third = await pushing(scene, 'a', { BAD: null, 'a.txt': 'final' });
      await stage.check(await world.repo.tip('a'), 'lint', 'passed');
      await world.waitingOn(third, /resumed/);
      await stage.review(pull, 'bob', false);
      const fourth = await scene.submitting(() => world.api.resume());
      await world.waitingOn(fourth, /bob to approve/);
      await stage.review(pull, 'bob');

      expect(await world.outcomes(first, second, third, fourth)).toEqual([
        'rejected: build-failed',
        'rejected: stale',
        'rejected: invalid',
        'landed',
      ]);
      expect([(await world.api.request(fourth)).priority, await world.repo.read('a.txt')]).toEqual([
        2,
        'final',
      ]);
      await scene.settled(pull);
      await scene.notice(pull, /did not land/);
    }),
  );

  test(
    "on a fork, /land auto lasts through a writer's push and ends with anyone else's",
    play({ queue: { build: { checks: [CHECK] } }, forge: { approvals: 1 } }, async (scene) => {
      const { world, stage } = scene;
      const pull = await scene.open('a', undefined, { fork: true });
      const push = async (by: 'mallory' | 'boss'): Promise<void> =>
        stage.pushToFork(
          pull,
          await world.repo.commit('draft', { [by]: '' }, { from: (await stage.pull(pull)).sha }),
          by,
        );
      const first = await scene.land(pull, '/land auto');
      const second = await scene.submitting(() => push('boss'));
      await push('mallory');

      await scene.notice(pull, /@alice[^]*mallory pushed to the fork[^]*That ends `\/land auto`/);
      expect(await world.outcomes(first, second)).toEqual(['rejected: stale', 'rejected: stale']);
      expect(await scene.requests()).toHaveLength(2);
    }),
  );

  test(
    "autoLand is refused until an approval is required, then lands writers' pull requests, and /land cancel ends it",
    play({ queue: BUILD, forge: { autoLand: true, allowForks: true } }, async (scene) => {
      const { world, stage } = scene;
      const [kept, dropped] = [await scene.open('a'), await scene.open('b')];
      const stranger = await scene.open('c', undefined, { fork: true });
      await stage.review(stranger, 'bob');
      await afterARound(scene, kept, 'a');
      expect(await scene.requests()).toEqual([]);
      expect((await scene.doctor({}, '--no-probe')).flaws).toContainEqual(
        expect.stringMatching(/^problem rules: "autoLand" is refused/),
      );

      await stage.protect({ approvals: 1 });
      await waitFor('two requests', async () => (await scene.requests()).length === 2);
      await stage.say(dropped, '/land cancel');
      await world.ended('main/2');
      await world.repo.commit('b', { 'b.txt': 'more' });
      await stage.review(dropped, 'bob');
      const last = await pushing(scene, 'a', { 'a.txt': 'more' });
      await stage.review(kept, 'bob');

      expect(await world.outcomes('main/1', 'main/2', last)).toEqual([
        'rejected: stale',
        'cancelled',
        'landed',
      ]);
      await scene.settled(kept);
      expect([await world.repo.files(), (await scene.requests()).length]).toEqual([['README', 'a.txt'], 3]);
      expect(await stage.replies(stranger)).toEqual([]);
    }),
  );
}
