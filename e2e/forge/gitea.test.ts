import { openForge } from '@landq/forges';
import { giteaIsAtHand, NO_GITEA } from './gitea/program';
import { GiteaServer } from './gitea/server';
import { GiteaStage } from './gitea/stage';
import { CHECK, playsOn } from './scene';
import { agents } from './stories/agents';
import { checks } from './stories/checks';
import { commands } from './stories/commands';
import { doctor } from './stories/doctor';
import { pulls } from './stories/pulls';
import { team } from './stories/team';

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
  team(play);
  agents(play);

  test(
    'protected files and review requests hold a pull request, and so does a protection that landq may not read',
    play({}, async (scene) => {
      const { world, stage } = scene;
      await stage.protect({});
      const protection = {
        protected_file_patterns: 'secret/**; *.lock',
        block_on_official_review_requests: true,
      };
      await stage.call('PATCH', '/branch_protections/main', protection);
      const [guarded, asked] = [await scene.open('a', { 'Secret/keys/a.txt': '' }), await scene.open('b')];
      await stage.call('POST', `/pulls/${asked}/requested_reviewers`, { reviewers: ['bob'] }, 'alice');

      const [a, b] = [await scene.land(guarded), await scene.land(asked)];
      await world.waitingOn(a, /leave "Secret\/keys\/a.txt" alone, which is a protected file/);
      await world.api.cancel(a);
      await world.waitingOn(b, /bob to review #2, as was requested/);
      await stage.call('PUT', '/collaborators/bot', { permission: 'write' });
      await world.waitingOn(b, /a protection that landq may not read/);
      await stage.review(asked, 'bob');
      await stage.call('PUT', '/collaborators/bot', { permission: 'admin' });
      await world.ci.pass(b);
      expect(await world.outcomes(b)).toEqual(['landed']);
    }),
  );

  test(
    'a protection stays unread if landq becomes an administrator just after it has read the branch',
    play({}, async ({ stage }) => {
      await stage.protect({});
      await stage.call('PUT', '/collaborators/bot', { permission: 'write' });
      const config = { type: 'gitea', url: stage.url, repo: stage.name, tokenEnv: 'TOKEN' };
      const forge = await openForge(config, { TOKEN: stage.token }, 60_000);
      const call = forge.api.call.bind(forge.api);
      jest.spyOn(forge.api, 'call').mockImplementationOnce(async (...request) => {
        const branch = await call(...request);
        await stage.call('PUT', '/collaborators/bot', { permission: 'admin' });
        return branch;
      });

      expect((await forge.rules('main')).obstacles).toMatchObject([
        { what: 'main has a protection that landq may not read' },
      ]);
      expect((await forge.rules('main')).obstacles).toEqual([]);
    }),
  );

  test(
    "Gitea's own webhooks drive a landing with no polling, and without manual merges the pull request is closed",
    play({ queue: { pollInterval: '1h', build: { checks: [CHECK] } } }, async (scene) => {
      const { world, stage } = scene;
      await stage.forbidManualMerges();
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
