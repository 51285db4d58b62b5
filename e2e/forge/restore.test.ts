import { git } from '@landq/git';
import { backUp } from '../support';
import { GitHubStage } from './github/stage';
import { playsOn } from './scene';

const play = playsOn(GitHubStage.create);

for (const [when, strategy] of [
  ['held for its approval', 'squash'],
  ['held for its approval', 'rebase'],
  ['held for its approval', 'merge'],
  ['in the line', 'squash'],
] as const)
  test(
    `a pull request that was ${when} at a backup, and has landed by ${strategy} since, is found landed`,
    play({ queue: { strategy }, forge: { approvals: 1 } }, async (scene) => {
      const { world, stage } = scene;
      const pull = await scene.open('a');
      // Otherwise a rebase would keep the commit's ID.
      await world.repo.commit('main', { 'b.txt': 'b' });
      if (when === 'in the line') await stage.review(pull, 'bob');
      const id = await scene.land(pull);
      await (when === 'in the line' ? world.ci.running(id) : world.waitingOn(id, /approval/));
      const restore = await backUp(world.store.db);

      await stage.review(pull, 'bob');
      world.ci.runFreely();
      const { landedSha } = await world.ended(id);
      await scene.settled(pull);
      await world.quiet();
      await world.stop();
      await restore();
      await world.start();
      expect(await world.ended(id)).toMatchObject({ status: 'landed', landedSha });
    }),
  );

test(
  'a closed pull request is not found landed in a commit of the same second that only mentions its number',
  play({ queue: { committer: { email: 'bot@example.com' } }, forge: { approvals: 1 } }, async (scene) => {
    const { world, stage } = scene;
    const pull = await scene.open('a');
    const id = await scene.land(pull);
    await world.waitingOn(id, /approval/);

    const [{ createdAt }] = await scene.requests();
    await world.repo.checkOut('main');
    await world.repo.commitHere({ 'b.txt': 'b' }, { message: `b (#9)\n\nPrepares for a (#${pull})` });
    await git(['commit', '--amend', '--no-edit'], {
      cwd: world.repo.work,
      env: {
        GIT_COMMITTER_NAME: 'landq',
        GIT_COMMITTER_EMAIL: 'bot@example.com',
        GIT_COMMITTER_DATE: `${Math.floor(Date.parse(createdAt) / 1000)} +0000`,
      },
    });
    await world.repo.push('main');
    await stage.close(pull);
    expect(await world.ended(id)).toMatchObject({ status: 'cancelled' });
  }),
);
