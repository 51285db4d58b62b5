import { openForge } from '@landq/forges';
import { waitFor } from '@landq/testing';
import fc from 'fast-check';
import { Desk } from './desk';
import { giteaIsAtHand, NO_GITEA } from './gitea/program';
import { GiteaServer } from './gitea/server';
import { GiteaStage } from './gitea/stage';
import { CHECK, playsOn } from './scene';
import { agents } from './stories/agents';
import { authority } from './stories/authority';
import { auto } from './stories/auto';
import { checks } from './stories/checks';
import { commands } from './stories/commands';
import { doctor } from './stories/doctor';
import { pulls } from './stories/pulls';
import { rehearsal } from './stories/rehearsal';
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
  authority(play);
  auto(play);
  doctor(play);
  team(play);
  agents(play);
  rehearsal(play, 13);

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
      const config = { type: 'gitea', url: stage.url, repo: stage.name, tokenEnv: 'TOKEN', acceptRules: [] };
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
    'over generated protections, landq finds ready what Gitea would merge, and lands it if doctor is clean',
    play({ queue: { build: { command: 'true' } } }, async (scene) => {
      const { world, stage } = scene;
      const team = {
        name: 'leads',
        permission: 'write',
        units_map: { 'repo.code': 'write', 'repo.pulls': 'write' },
      };
      const { id: leads } = await server.call('POST', '/orgs/acme/teams', team);
      await server.call('PUT', `/teams/${leads}/members/alice`);
      await server.call('PUT', `/teams/${leads}/repos/${stage.name}`);
      const [ready, bare, blocked] = [await scene.open('a'), await scene.open('b'), await scene.open('c')];
      for (const pull of [ready, blocked]) {
        const { sha } = await stage.pull(pull);
        await stage.review(pull, 'bob');
        await stage.check(sha, 'ci / test (pull_request)', 'passed');
        await stage.check(sha, 'docs', 'skipped');
      }
      const [owner, repo] = stage.name.split('/');
      await stage.call('PATCH', '', {
        has_issues: true,
        internal_tracker: { enable_issue_dependencies: true },
      });
      await stage.call('POST', `/issues/${blocked}/dependencies`, {
        owner,
        repo,
        index: await stage.openIssue(),
      });

      // Gitea checks all else before it compares the head, so a merge of a wrong head tells its verdict.
      const wouldMerge = (pull) =>
        waitFor("Gitea's verdict", async () => {
          const merge = { Do: 'squash', head_commit_id: '1'.repeat(40) };
          const { message } = await stage
            .call('POST', `/pulls/${pull}/merge`, merge, 'alice')
            .catch((error) => error);
          return !/try again later/i.test(message) && { yes: /head out of date/.test(message) };
        });
      const protect = async (settings) => {
        await stage.call('DELETE', '/branch_protections/main').catch(() => undefined);
        await stage.call('POST', '/branch_protections', {
          rule_name: 'main',
          enable_push: true,
          ...settings,
        });
      };
      const protection = fc.record({
        required_approvals: fc.constantFrom(0, 1, 1, 2),
        enable_status_check: fc.boolean(),
        status_check_contexts: fc.subarray(
          ['ci / test ({push,pull_request})', 'ci / t?st*', 'docs', '[a-c]i*', 'lint'],
          { minLength: 1, maxLength: 2 },
        ),
        enable_merge_whitelist: fc.boolean(),
        merge_whitelist_usernames: fc.constantFrom(['bot'], ['bot', 'alice'], ['bot', 'bob']),
        merge_whitelist_teams: fc.constantFrom([], [], ['leads']),
        enable_push_whitelist: fc.boolean(),
        push_whitelist_usernames: fc.constantFrom(['bot'], ['bot'], []),
        protected_file_patterns: fc.constantFrom('', '*.lock'),
      });
      const desk = await Desk.open(stage);
      const clean = [];
      const property = fc.asyncProperty(protection, async (settings) => {
        await protect(settings);
        const isClean = (await desk.flaws()).length === 0;
        const refusal = await desk.refusalOf('alice');
        for (const pull of [ready, bare, blocked]) {
          const [{ yes }, ours] = [await wouldMerge(pull), refusal ?? (await desk.judge(pull))];
          if (isClean || ours === 'ready') expect([pull, ours, ours === 'ready']).toEqual([pull, ours, yes]);
          if (isClean && yes && pull === ready) clean.push(settings);
        }
      });
      const { PROPERTY_SEED: seed = 25, PROPERTY_RUNS: runs = 16 } = process.env;
      await fc.assert(property, { seed: Number(seed), numRuns: Number(runs), endOnFailure: true });

      expect(clean.length).toBeGreaterThan(1);
      await protect({
        ...clean[0],
        enable_status_check: true,
        status_check_contexts: ['ci / test ({push,pull_request})'],
      });
      expect(await world.outcomes(await scene.land(ready))).toEqual(['landed']);

      await protect({
        enable_merge_whitelist: true,
        merge_whitelist_teams: ['leads'],
        merge_whitelist_usernames: ['bot'],
      });
      expect(await desk.flaws()).toEqual([
        expect.stringMatching(/may not read the teams.*read:organization/),
      ]);
      const informed = await Desk.open({ ...stage, token: await server.tokenWith('read:organization') });
      await server.call('PUT', `/teams/${leads}/members/bot`);
      expect([
        await informed.flaws(),
        await informed.refusalOf('alice'),
        await informed.refusalOf('bob'),
      ]).toEqual([[], undefined, 'bob is not on the merge allowlist of main']);
    }),
  );

  test(
    'with reusePullChecks, an up-to-date pull request lands on its own checks, which Gitea names by their event',
    play({ queue: { build: { checks: ['ci / test (push)'], reusePullChecks: true } } }, async (scene) => {
      const { world, stage } = scene;
      const [first, behind] = [await scene.open('a'), await scene.open('b')];
      for (const branch of ['a', 'b'])
        await stage.check(await world.repo.tip(branch), 'ci / test (pull_request)', 'passed');
      const { receipt } = await world.ended(await scene.land(first));
      expect(receipt.jobs).toMatchObject([{ url: `${stage.url}/runs/1` }]);

      const second = await scene.land(behind);
      await stage.check((await world.ci.running(second)).headSha, 'ci / test (push)', 'passed');
      expect(await world.outcomes(second)).toEqual(['landed']);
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
