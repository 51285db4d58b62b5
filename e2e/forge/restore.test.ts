import { waitFor } from '@landq/testing';
import { backUp } from '../support';
import { GitHubStage } from './github/stage';
import { playsOn } from './scene';

for (const when of ['held for its approval', 'in the line'])
  test(
    `a pull request that was ${when} at a backup, and has landed and been closed since, is found landed`,
    playsOn(GitHubStage.create)({ forge: { approvals: 1 } }, async (scene) => {
      const { world, stage } = scene;
      const pull = await scene.open('a');
      if (when === 'in the line') await stage.review(pull, 'bob');
      const id = await scene.land(pull);
      await (when === 'in the line' ? world.ci.running(id) : world.waitingOn(id, /approval/));
      const restore = await backUp(world.store.db);

      await stage.review(pull, 'bob');
      world.ci.runFreely();
      const { landedSha } = await world.ended(id);
      await waitFor('it to be closed', () => stage.stored(pull).state === 'closed');
      await world.quiet();
      await world.stop();
      await restore();
      await world.start();
      expect(await world.ended(id)).toMatchObject({ status: 'landed', landedSha });
    }),
  );
