import { waitFor } from '@landq/testing';
import { GitHubStage } from '../forge/github/stage';
import { playsOn } from '../forge/scene';

const play = playsOn(GitHubStage.create);
const verify = { checks: ['e2e'], pollInterval: '100ms' };

const validation = ({ world }, n, status) =>
  waitFor(`validation ${n} to be ${status}`, async () => {
    const run = await world.api.call(`/validations/${n}`);
    return run.status === status && run;
  });
const verdicts = async ({ world }) =>
  (await world.api.call('/verdicts')).items.map(({ sha, verdict }) => [sha, verdict]);

test(
  "a check that is skipped on the target's own commit gives no verdict, and a stand-in decides",
  play({ queue: { verify, pollInterval: '100ms' } }, async (scene) => {
    const { world, stage } = scene;
    const tip = await world.repo.tip();
    expect(await validation(scene, 1, 'running')).toMatchObject({
      headSha: tip,
      ref: 'refs/heads/landq/main/verify-1',
    });
    await stage.check(tip, 'e2e', 'skipped');

    const again = await validation(scene, 2, 'running');
    expect(await verdicts(scene)).toEqual([]);
    expect(again.headSha).not.toBe(tip);
    expect(await world.repo.onRemote('diff', tip, again.headSha)).toBe('');
    await stage.check(again.headSha, 'e2e', 'passed');
    await validation(scene, 2, 'passed');
    expect(await verdicts(scene)).toEqual([[tip, 'green']]);
  }),
);

test(
  "the checks of a change's own build do not count for its validation, and a failure has the job's log",
  play({ queue: { verify, build: { checks: ['e2e'] }, pollInterval: '100ms' } }, async (scene) => {
    const { world, stage } = scene;
    await stage.check((await validation(scene, 1, 'running')).headSha, 'e2e', 'passed');
    await validation(scene, 1, 'passed');

    const request = await world.land('a');
    await stage.check((await world.ci.running(request)).headSha, 'e2e', 'passed');
    const { landedSha } = await world.ended(request);

    const run = await validation(scene, 2, 'running');
    expect(run.headSha).not.toBe(landedSha);
    await stage.check(run.headSha, 'e2e', 'failed', 'the checkout page is blank');
    await validation(scene, 2, 'failed');
    expect((await verdicts(scene))[0]).toEqual([landedSha, 'red']);
    expect((await world.api.call('/validations/2/log')).text).toContain('the checkout page is blank');
  }),
);

test(
  'a commit that says [skip ci] is validated through a stand-in',
  play({ queue: { verify, pollInterval: '100ms' } }, async (scene) => {
    const { world, stage } = scene;
    await stage.check((await validation(scene, 1, 'running')).headSha, 'e2e', 'passed');
    await validation(scene, 1, 'passed');

    await world.repo.commit('main', { 'a.txt': 'a' }, { message: 'tidy [skip ci]' });
    const { headSha, baseSha } = await validation(scene, 2, 'running');
    expect(await world.repo.onRemote('log', '--format=%s', `${baseSha}..${headSha}`)).toBe(
      'Test main/validation/2',
    );
  }),
);
