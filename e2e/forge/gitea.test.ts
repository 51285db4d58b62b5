import { giteaIsAtHand, NO_GITEA } from './gitea/program';
import { GiteaServer } from './gitea/server';
import { GiteaStage } from './gitea/stage';
import { CHECK, playsOn } from './scene';
import { checks } from './stories/checks';
import { commands } from './stories/commands';
import { doctor } from './stories/doctor';
import { pulls } from './stories/pulls';

const skipped = !giteaIsAtHand() && !process.env.CI;
if (skipped) process.stderr.write(`\n*** SKIPPING THE GITEA TESTS. ${NO_GITEA}\n\n`);

(skipped ? describe.skip : describe)('on Gitea', () => {
  let server: GiteaServer;
  beforeAll(async () => void (server = await GiteaServer.start()), 600_000);
  afterAll(() => server?.stop());
  const play = playsOn((repo) => GiteaStage.create(server, repo));

  pulls(play);
  // Every push to Gitea takes about a second. These stories test landq's own logic, and also run on the double.
  if (process.env.LANDQ_TEST_ALL_ON_GITEA) checks(play);
  commands(play);
  doctor(play);

  test(
    "Gitea's own webhooks drive a landing with no polling, and without manual merges the pull request is closed",
    play({ queue: { pollInterval: '1h', build: { checks: [CHECK] } } }, async (scene) => {
      const { world, stage } = scene;
      await stage.call('PATCH', '', { has_pull_requests: true, allow_manual_merge: false });
      await stage.sendWebhooksTo(scene.webhookUrl);
      const pull = await scene.open('a');

      const a = await scene.land(pull);
      await scene.ci(a, 'passed');

      expect(await world.outcomes(a)).toEqual(['landed']);
      expect((await scene.settled(pull)).state).toBe('closed');
      await scene.reply(pull, await world.repo.tip());
      world.options.queue.build = { external: true };
      expect((await scene.doctor()).flaws).toEqual([
        expect.stringMatching(/^warning merged.*Manually merged/),
      ]);
    }),
  );
});
