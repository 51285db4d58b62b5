import { expect, test } from '@jest/globals';
import type { Play } from '../scene';

export function earlyBuilds(play: Play): void {
  test(
    'a pull request is built during its review, and lands on that build; a failure is told at once',
    play({ forge: { approvals: 1 } }, async (scene) => {
      const { world, stage } = scene;
      const [good, bad] = [await scene.open('good'), await scene.open('bad', { BAD: '' })];
      const request = await scene.land(good);
      const early = await world.ci.pass(request);
      const broken = await scene.land(bad);
      await world.ci.fail(broken);
      await scene.notice(
        bad,
        /@alice While this waits to be ready, a build of \w+ on the target \*\*failed[^]*found BAD/,
      );
      expect((await world.api.request(broken)).status).toBe('accepted');
      await world.api.cancel(broken);

      await stage.review(good, 'bob');
      expect((await world.ended(request)).receipt?.builds).toEqual([early.id]);
      expect(await world.ci.builds()).toHaveLength(2);
    }),
  );

  test(
    'an early build gives way to the line, and its request joins the line at the end',
    play({ forge: { approvals: 1 }, queue: { buildBudget: 1 } }, async (scene) => {
      const { world, stage } = scene;
      const [slow, quick] = [await scene.open('slow'), await scene.open('quick')];
      const first = await scene.land(slow);
      const early = await world.ci.running(first);
      await stage.review(quick, 'bob');
      const second = await scene.land(quick);
      const build = await world.ci.running(second);
      expect((await world.api.build(early.id)).status).toBe('cancelled');

      await stage.review(slow, 'bob');
      await world.until(first, 'to get its place', ({ status }) => status === 'speculating');
      world.ci.runFreely();
      expect(await world.outcomes(first, second)).toEqual(['landed', 'landed']);
      expect((await world.api.request(second)).receipt?.builds).toEqual([build.id]);
      expect(await world.repo.log()).toEqual([`quick (#${quick})`, `slow (#${slow})`]);
    }),
  );

  test(
    "a running early build is kept at the approval and stopped at a cancel, and a fork's code is not built early",
    play({ forge: { approvals: 1, allowForks: true } }, async (scene) => {
      const { world, stage } = scene;
      const fork = await scene.open('fork', undefined, { fork: true });
      const fromFork = await scene.land(fork);
      await world.waitingOn(fromFork, /approval of/);

      const dropped = await scene.land(await scene.open('dropped'));
      const stopped = await world.ci.running(dropped);
      await world.api.cancel(dropped);
      expect((await world.ci.ended(stopped.id)).status).toBe('cancelled');

      const pull = await scene.open('kept');
      const kept = await scene.land(pull);
      const early = await world.ci.running(kept);
      await stage.review(pull, 'bob');
      await world.waitingOn(kept, new RegExp(`build ${early.id}, on top of the target`));
      await world.ci.release(early);
      expect(await world.outcomes(kept)).toEqual(['landed']);
      expect(await world.ci.builds()).toHaveLength(2);

      // A try of the fork's commit had no secrets, so the same commit from a branch is built again.
      world.ci.runFreely();
      await stage.say(fork, '/try');
      await scene.notice(fork, /The try of \w+ \*\*passed/);
      await world.api.cancel(fromFork);
      await stage.close(fork);
      await world.repo.onRemote('branch', 'copy', (await stage.pull(fork)).sha);
      const { receipt } = await world.ended(await world.submit('copy'));
      expect(receipt?.builds).toEqual([4]);
    }),
  );
}
