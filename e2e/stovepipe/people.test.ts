import { waitFor } from '@landq/testing';
import { stovepipeStory } from './support';

const BAD = { 'SLOW-BAD': '' };
const breakTarget = {
  'a request': async (world) => (await world.ended(await world.land('bad', BAD))).landedSha,
  'a direct push': (world) => world.repo.commit('main', BAD, { message: 'bad' }),
};

test.each(Object.keys(breakTarget))(
  "stovepipe's revert of %s can be retried, and is the only revert",
  (cause) =>
    stovepipeStory({ verify: { onRed: 'revert' } }, async (world, pipe) => {
      const { api, repo } = world;
      pipe.hold();
      const bad = await breakTarget[cause](world);
      await api.pause();
      pipe.release();
      const { culprit } = await pipe.verdictOn(bad, (verdict) => verdict.culprit?.revert);
      if (culprit.request) expect((await api.revert(culprit.request)).id).toBe(culprit.revert);

      const { changes } = await api.cancel(culprit.revert);
      await waitFor('its branch to be removed', async () => !(await repo.has(changes[0].ref)));
      const again = await api.retry(culprit.revert);
      expect(again).toMatchObject({
        priority: 1_000,
        revertOf: culprit.request,
        metadata: { revertOf: bad },
      });
      await api.resume();
      await pipe.promoted((await world.ended(again.id)).landedSha);

      const refusal = `has been reverted already, by ${again.id}`;
      await expect(api.retry(culprit.revert)).rejects.toThrow(refusal);
      if (culprit.request) await expect(api.revert(culprit.request)).rejects.toThrow(refusal);
      expect((await pipe.verdictOn(bad)).culprit.revert).toBe(again.id);
      expect(await repo.log()).toEqual(['bad', 'Revert "bad"']);
    })(),
);

test(
  "a green head lifts stovepipe's pause, and leaves a person's",
  stovepipeStory({ verify: { onRed: 'pause' } }, async (world, pipe) => {
    const owners = async () => (await world.api.read()).pauses.map(({ owner }) => owner);
    await world.api.pause('stovepipe found the target red at lunch');
    await world.repo.commit('main', BAD);
    await waitFor('stovepipe to pause too', async () => (await owners()).includes('stovepipe'));
    await pipe.promoted(await world.repo.commit('main', { 'SLOW-BAD': null }));
    expect(await owners()).toEqual(['admin']);
  }),
);
