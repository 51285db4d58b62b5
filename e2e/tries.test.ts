import { waitFor } from '@landq/testing';
import { GitHubStage } from './forge/github/stage';
import { CHECK, playsOn } from './forge/scene';
import { story } from './support';

async function submitTry(world, branch) {
  await world.repo.commit(branch, { [`${branch}.txt`]: branch });
  return world.api.call('/tries', { method: 'POST', body: { changes: [branch] } });
}

const tryEnded = (world, { id }) =>
  waitFor(`try ${id} to end`, async () => {
    const view = await world.api.call(`/tries/${id}`);
    return view.endedAt && view;
  });

test(
  'a request says so when a try holds the only slot, and the try starts again after it',
  story({ queue: { buildBudget: 1, build: { external: true } } }, async (world) => {
    const pass = async (build) => world.api.report((await build).id, { status: 'passed' });
    const tried = await submitTry(world, 'draft');
    const ofTry = await world.ci.running(null);
    const a = await world.land('a');
    await world.waitingOn(a, /^Waiting for try 1 to give back its build slot\.$/);

    await waitFor(
      'the try to be stopped',
      async () => (await world.api.build(ofTry.id)).status === 'stopping',
    );
    await pass(ofTry);
    await pass(world.ci.running(a));
    await pass(world.ci.running(null));
    expect(await world.outcomes(a)).toEqual(['landed']);
    expect(await tryEnded(world, tried)).toMatchObject({ status: 'passed' });
  }),
);

test(
  'the tries of a queue that leaves the config end, whether they run or wait',
  playsOn(GitHubStage.create)(
    { queue: { buildBudget: 1, build: { checks: [CHECK] } } },
    async ({ world }) => {
      const tries = [await submitTry(world, 'runs'), await submitTry(world, 'waits')];
      const build = await world.ci.running(null);
      await world.stop();
      world.options = { ...world.options, config: (main) => ({ queues: { other: main } }) };
      await world.start();

      for (const each of tries) {
        expect(await tryEnded(world, each)).toMatchObject({
          status: 'error',
          message: 'The queue main is no longer in the config.',
        });
      }
      expect(await world.api.build(build.id)).toMatchObject({ status: 'lost' });
    },
  ),
);
