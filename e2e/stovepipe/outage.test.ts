import { waitFor } from '@landq/testing';
import { stovepipeStory } from './support';

const options = { verify: { onRed: 'revert' } };
const push = (world, name, files = { [name]: '' }) => world.repo.commit('main', files, { message: name });
const untilOneHas = (pipe, status, sha) =>
  waitFor(`a validation of ${sha} to have ${status}`, async () =>
    (await pipe.validations(status)).some(({ headSha }) => headSha === sha),
  );

test.each(['report', 'pause', 'revert'])(
  'with onRed: %s, a good commit that fails in an outage is not named, and turns green afterwards',
  (onRed) =>
    stovepipeStory({ verify: { onRed } }, async (world, pipe) => {
      const start = await world.repo.tip();
      pipe.beginOutage();
      const good = await push(world, 'good');
      expect(await pipe.verdictOn(good)).toMatchObject({ verdict: 'red', culprit: null });
      await untilOneHas(pipe, 'failed', start);

      pipe.endOutage();
      await pipe.promoted(good);
      expect(await pipe.verdictOn(good)).toMatchObject({ verdict: 'green' });
      expect(await world.api.read()).toMatchObject({ paused: false });
      await pipe.promoted(await push(world, 'next'));

      expect((await pipe.verdicts()).map(({ culprit }) => culprit)).toEqual([null, null, null]);
      expect(await world.repo.log()).toEqual(['good', 'next']);
    })(),
);

test(
  'of a good and a bad commit that both fail in an outage, only the bad one is reverted, once the outage ends',
  stovepipeStory(options, async (world, pipe) => {
    pipe.beginOutage();
    const good = await push(world, 'good');
    await pipe.verdictOn(good);
    const bad = await push(world, 'bad', { 'SLOW-BAD': '' });
    await pipe.verdictOn(bad);

    pipe.endOutage();
    const { culprit } = await pipe.verdictOn(bad, (verdict) => verdict.culprit?.revert);
    expect(culprit.sha).toBe(bad);
    await pipe.promoted((await world.ended(culprit.revert)).landedSha);
    expect(await world.repo.log()).toEqual(['good', 'bad', 'Revert "bad"']);
  }),
);
