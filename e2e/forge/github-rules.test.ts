import { generateKeyPairSync } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { waitFor } from '@landq/testing';
import { GitHubStage } from './github/stage';
import { playsOn } from './scene';

const play = playsOn(GitHubStage.create);

const manifest = JSON.parse(readFileSync(join(__dirname, '../../docs/github-app-manifest.json'), 'utf8'));

test(
  'each rule that only GitHub can judge holds a pull request by name, whether landq knows it or not, and so does one that landq may not read',
  play({}, async (scene) => {
    const { world, stage } = scene;
    const { state } = stage;
    world.ci.runFreely();
    await stage.protect({ codeOwners: true, checks: ['lint'] });
    const [reviews, checks] = state.rules.map(({ parameters }) => parameters);
    const reviewer = { file_patterns: ['*'], minimum_approvals: 1, reviewer: { id: 1, type: 'Team' } };
    Object.assign(reviews, { required_review_thread_resolution: true, required_reviewers: [reviewer] });
    checks.required_status_checks[0].integration_id = 42;
    state.rules.push(
      { type: 'workflows', parameters: { workflows: [] } },
      { type: 'code_scanning', parameters: { code_scanning_tools: [] } },
      { type: 'required_deployments', parameters: { required_deployment_environments: ['staging'] } },
    );
    const pull = await scene.open('a');
    const stored = Object.assign(stage.stored(pull), {
      unmet: ['code_scanning', 'code_owners'],
      threads: [true, false],
    });
    await stage.check(stored.sha, 'lint', 'passed');

    const a = await scene.land(pull);
    await world.waitingOn(a, /"lint" from the App 42 to pass/);
    state.checkRuns.push({
      id: state.nextId(),
      sha: stored.sha,
      name: 'lint',
      conclusion: 'neutral',
      log: '',
      app: 42,
    });
    await world.waitingOn(a, /1 conversation on #1 to be resolved/);
    stored.threads = [true, true];
    // The review decision is null, although a review is still required.
    await world.waitingOn(a, /GitHub to confirm that #1 has .*its code owners' approval/);
    Object.assign(stored, { reviewDecision: 'APPROVED', unmet: ['code_scanning'] });
    await world.waitingOn(a, /required workflows.*code scanning.*deployments.*required reviewers\.$/);

    state.rules.push({ type: 'full_moon_only' });
    stored.unmet = ['full_moon_only'];
    await world.waitingOn(a, /GitHub to confirm .*what the rule "full_moon_only" asks/);
    state.classic = { approvals: 0, checks: [], readable: false };
    await world.waitingOn(a, /a classic protection that landq may not read/);
    stored.unmet = [];
    state.rules.push({ type: 'update', parameters: { update_allows_fetch_and_merge: false } });
    const { code, flaws } = await scene.doctor();
    expect(code).toBe(1);
    for (const named of [
      /may not read/,
      /"Restrict updates" on main, GitHub calls every pull request blocked.*acceptRules: .*full_moon_only/,
    ])
      expect(flaws).toContainEqual(expect.stringMatching(named));

    state.rules.pop();
    Object.assign(state.classic, { readable: true, locked: true });
    await world.waitingOn(a, /protection: main is locked/);
    expect(await world.repo.log()).toEqual([]);
    state.classic.locked = false;
    expect(await world.outcomes(a)).toEqual(['landed']);
  }),
);

test(
  "landq's status passes only on the commit that it pushes, and a lock that comes late holds the landing",
  play({}, async (scene) => {
    const { world, stage } = scene;
    stage.state.classic = { approvals: 0, checks: ['landq'], readable: true, bindsLandq: true };
    stage.state.classic.deployments = true;
    const pull = await scene.open('a');
    const a = await scene.land(pull);
    await world.waitingOn(
      a,
      /GitHub to confirm that #1 has the required deployments, which it cannot with the required check "landq"/,
    );
    stage.state.classic.deployments = false;
    await world.ci.running(a);
    stage.state.classic.locked = true;
    world.pushes.hold();
    await world.ci.pass(a);
    await world.waitingOn(a, /the landing is held, since main is locked/);

    stage.state.classic.locked = false;
    await world.pushes.held();
    expect(await stage.ownStatuses(stage.stored(pull).sha)).not.toContain('success');
    world.pushes.allow();
    expect(await world.outcomes(a)).toEqual(['landed']);
    expect(await stage.ownStatuses(await world.repo.tip())).toEqual(['success']);
  }),
);

test(
  "the manifest's App can land, doctor misses each of its permissions and events, and a trusted bot counts",
  play(
    {
      unstarted: true,
      queue: { build: { checks: ['ci/test'], startTimeout: '1m' }, scopes: { command: 'echo all' } },
      forge: {
        tokenEnv: undefined,
        app: { id: '1', privateKeyEnv: 'APP_KEY' },
        trustedBots: ['Renovate[bot]'],
        approvals: 1,
      },
    },
    async (scene) => {
      const { world, stage } = scene;
      const { publicKey, privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
      world.options.env.APP_KEY = privateKey.export({ type: 'pkcs1', format: 'pem' });
      const app = (stage.double.app = {
        key: publicKey,
        tokenLifeMs: 3_600_000,
        permissions: { contents: 'read' },
        events: [],
      });
      const said = (await scene.doctor({}, '--no-probe')).flaws.join('\n');
      const missed = [...said.matchAll(/lacks (\w+): (\w+)/g)].map(([, name, level]) => [name, level]);
      expect(Object.fromEntries(missed)).toEqual(manifest.default_permissions);
      expect(said).toContain(`Subscribe it to ${manifest.default_events.join(', ')}.`);

      Object.assign(app, { permissions: manifest.default_permissions, events: manifest.default_events });
      expect((await scene.doctor({}, '--no-probe')).code).toBe(0);
      stage.state.classic = { approvals: 0, checks: ['ci/test'], readable: true };
      expect((await scene.doctor({}, '--no-probe')).flaws).toContainEqual(
        expect.stringMatching(/^problem protection: The classic protection of main requires "ci\/test"/),
      );
      stage.state.classic = undefined;

      await world.start();
      const pull = await scene.open('a');
      await stage.review(pull, 'renovate[bot]');
      await stage.say(pull, '/land', 'other[bot]');
      await scene.notice(pull, /other\[bot\] may not write/);
      const a = await scene.submitting(() => stage.label(pull, true, 'land', 'renovate[bot]'));
      await scene.ci(a, 'passed');
      await scene.settled(pull);
      expect(await world.outcomes(a)).toEqual(['landed']);
    },
  ),
);

test(
  "an upper pull request lands although landq's retargeting dismisses its approval, or a native stack refuses it",
  play({}, async (scene) => {
    const { world, stage } = scene;
    await stage.protect({ approvals: 1, dismissStale: true });
    const pulls = [await scene.open('a'), await scene.open('b', undefined, { base: 'a' })];
    pulls.push(await scene.open('c', undefined, { base: 'b' }));
    stage.stored(3).inNativeStack = true;
    const ids = [];
    for (const pull of pulls) {
      await stage.review(pull, 'bob');
      ids.push(await scene.land(pull));
    }

    await world.ci.pass(ids[0]);
    await waitFor('the approval to be dismissed', () => stage.stored(2).reviews[0].state === 'DISMISSED');
    world.ci.runFreely();

    expect(await world.outcomes(...ids)).toEqual(['landed', 'landed', 'landed']);
  }),
);

test(
  'a push costs few calls however many pull requests are queued, and a limit that comes as 200 stops all calls',
  play({ queue: { buildBudget: 1 } }, async (scene) => {
    const { world, stage } = scene;
    const { limits, calls } = stage.double;
    const allFree = () =>
      waitFor('polls that are all free', () => calls.slice(-15).every(({ status }) => status === 304));
    const ids = [];
    for (let n = 1; n <= 8; n++) ids.push(await world.submit(`#${await scene.open(`p${n}`)}`));
    for (let n = 1; n <= 8; n++) await scene.reply(n, /build/);
    await allFree();

    const before = calls.length;
    const pullReads = () =>
      calls.slice(before).filter(({ name, status }) => /pulls(\/\d+)?$/.test(name) && status === 200);
    await stage.pushed();
    await waitFor('the pull requests to be read again', () => pullReads().length > 0);
    await allFree();
    expect(pullReads()).toHaveLength(1);
    const metrics = await (
      await fetch(`${world.api.connection.url}/metrics`, {
        headers: { authorization: `Bearer ${world.api.connection.token}` },
      })
    ).text();
    const left = Number(/^landq_forge_rate_limit_remaining\S* (\d+)$/m.exec(metrics)[1]);
    expect(left).toBeGreaterThanOrEqual(limits.remaining.core);
    expect(left).toBeLessThan(5_000);
    for (const id of ids.toReversed()) await world.api.cancel(id);
    for (let n = 1; n <= 8; n++) await scene.reply(n, /Cancelled/);

    await stage.protect({ codeOwners: true });
    const pull = await scene.open('owned');
    stage.stored(pull).reviewDecision = 'REVIEW_REQUIRED';
    const owned = await scene.land(pull);
    await world.waitingOn(owned, /code owners/);
    limits.remaining.graphql = 0;
    limits.resetAt = Date.now() + 4_000;
    const { resetAt } = limits;
    const limited = calls.length;
    await world.waitingOn(owned, /rate limit lasts until/);
    await world.waitingOn(owned, /code owners/);
    expect(
      calls.slice(limited).filter(({ at, name }) => at < resetAt && name.endsWith('/graphql')).length,
    ).toBeLessThan(3);
    await world.api.cancel(owned);
  }),
);

test(
  'under strict checks and code scanning, pull requests land although each landing puts the others behind',
  play({}, async (scene) => {
    const { world, stage } = scene;
    await stage.protect({ strict: true });
    stage.state.rules.push({ type: 'code_scanning', parameters: { code_scanning_tools: [] } });
    const pulls = [
      await scene.open('a'),
      await scene.open('b'),
      await scene.open('c', undefined, { body: 'Depends-On: #1' }),
    ];
    const ids = [];
    for (const pull of pulls) ids.push(await scene.land(pull));
    await world.ci.running(ids[1]);
    await world.waitingOn(ids[2], /#1 to land/);
    world.ci.runFreely();
    expect(await world.outcomes(...ids)).toEqual(['landed', 'landed', 'landed']);
  }),
);

test(
  'with an ssh remote, doctor asks the server who pushes, and checks that account',
  play({ unstarted: true, queue: { repo: 'git@github.example:acme/shop.git' } }, async (scene) => {
    const { world, stage } = scene;
    await stage.protect({});
    const ssh = join(world.folder, 'ssh');
    const script = `for last; do :; done
      case $last in git-*) exec \${last%% *} '${world.repo.remote}';; esac
      echo "Hi $OWNER! You've successfully authenticated, but GitHub does not provide shell access." >&2; exit 1`;
    writeFileSync(ssh, script);
    const flawsAs = async (OWNER) =>
      (
        await scene.doctor({ GIT_SSH_COMMAND: `sh ${ssh}`, GIT_SSH_VARIANT: 'simple', OWNER }, '--no-probe')
      ).flaws.filter((flaw) => flaw.startsWith('problem'));
    expect(await flawsAs('bot')).toEqual([]);
    expect(await flawsAs('alice')).toEqual([
      expect.stringMatching(/git pushes as alice.*"Guard main".*HTTP address/),
    ]);
  }),
);
