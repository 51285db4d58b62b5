import { generateKeyPairSync } from 'node:crypto';
import { QueueClient } from '@landq/client';
import { waitFor } from '@landq/testing';
import { runCli } from '../support';
import { GitHubStage } from './github/stage';
import { CHECK, playsOn } from './scene';

const play = playsOn(GitHubStage.create);

const afterRounds = async ({ calls }, count = 2) => {
  const rounds = () => calls.filter(({ name }) => name.endsWith('/issues/comments')).length;
  const goal = rounds() + count + 1;
  await waitFor('more polls', () => rounds() >= goal);
};

test(
  'a forge that is down or rate-limited holds the line, blames nobody and loses nothing',
  play({ queue: { build: { checks: [CHECK], startTimeout: '1s', timeout: '1s' } } }, async (scene) => {
    const { world, stage } = scene;
    const { double } = stage;
    const pull = await scene.open('b');

    await world.repo.commit('a', { 'a.txt': 'a' });
    double.trouble = { at: '/issues', status: 502, json: { message: 'Bad Gateway' } };
    const a = await world.submit('a');
    double.trouble.at = undefined;
    await stage.check((await world.ci.running(a)).headSha, CHECK, 'passed');
    // The command is on the third page.
    for (let i = 0; i < 210; i++) await stage.say(pull, `Comment ${i}`);
    await stage.say(pull, '/land');
    await stage.review(pull, 'bob', false);
    await world.waitingOn(a, /the forge answered 502/);
    await expect(world.submit(`#${pull}`)).rejects.toThrow(/cannot do this now/);

    // The limit outlasts both of the build's deadlines.
    const reset = Math.ceil(Date.now() / 1000) + 2;
    const headers = { 'x-ratelimit-remaining': '0', 'x-ratelimit-reset': String(reset) };
    double.trouble = { status: 403, headers, json: { message: 'API rate limit exceeded' } };
    await waitFor('a call to be limited', () => double.calls.at(-1).status === 403);
    double.trouble = undefined;
    const limited = double.calls.length;

    expect(await world.outcomes(a)).toEqual(['landed']);
    expect(double.calls[limited].at).toBeGreaterThanOrEqual(reset * 1000);
    await scene.reply(pull, /In the queue[^]*bob to approve/);
    await world.api.cancel('main/2');
  }),
);

test(
  'an App renews its token, Actions runs are waited for and cancelled, and a rerun is not judged by the run before',
  play(
    {
      unstarted: true,
      queue: { buildBudget: 1, build: { checks: [CHECK], retries: 1 } },
      forge: { tokenEnv: undefined, app: { id: '1', privateKeyEnv: 'APP_KEY' } },
    },
    async (scene) => {
      const { world, stage } = scene;
      const { double, state } = stage;
      const { publicKey, privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
      const permissions = {
        metadata: 'read',
        contents: 'write',
        pull_requests: 'write',
        issues: 'write',
        statuses: 'read',
        checks: 'read',
        actions: 'write',
      };
      double.app = { key: publicKey, permissions, tokenLifeMs: 3_600_000 };
      world.options.env.APP_KEY = privateKey.export({ type: 'pkcs1', format: 'pem' }).replaceAll('\n', '\\n');
      world.options.queue.build.startTimeout = '1ms';
      expect((await scene.doctor()).flaws[0]).toMatch(
        /^problem token: landq-app\[bot\] lacks statuses: write/,
      );

      permissions.statuses = 'write';
      // The job that is waited for needs others, so it has no check for as long as they run.
      const runs = [1, 2, 3].map((n) => ({
        id: n,
        branch: `landq/main/${n}`,
        status: 'in_progress',
        cancelAsked: false,
      }));
      state.runs.push(...runs);
      await world.start();
      const [a, b] = [await scene.land(await scene.open('a')), await scene.land(await scene.open('b'))];
      const obsolete = await world.ci.running(a);
      double.tokens.clear();
      await afterRounds(double);
      expect((await world.api.build(obsolete.id)).status).toBe('running');

      await world.api.cancel(a);
      await waitFor('the run to be cancelled', () => runs[0].cancelAsked);
      await afterRounds(double, 1);
      expect((await world.ci.builds()).map(({ status }) => status)).toEqual(['stopping']);
      double.app.tokenLifeMs = 60_000;
      double.tokens.clear();
      runs[0].status = 'completed';

      const flaked = await scene.ci(b, 'failed');
      expect(runs[1].cancelAsked).toBe(true);
      // A token that is about to expire is replaced before GitHub has to refuse it.
      const [minted, calls] = [double.minted.length, double.calls.length];
      await afterRounds(double, 1);
      const rerun = await scene.ci(b, 'passed');
      expect(double.minted.length).toBeGreaterThan(minted);
      expect(double.calls.slice(calls).filter(({ status }) => status === 401)).toEqual([]);
      expect(rerun).toMatchObject({
        status: 'passed',
        rerun: 1,
        headSha: expect.not.stringMatching(flaked.headSha),
      });
      expect(await world.outcomes(a, b)).toEqual(['cancelled', 'landed']);
      expect(double.minted.filter((token) => world.log.includes(token))).toEqual([]);
    },
  ),
);

test(
  'code owners and classic protection are obeyed, waiting costs no rate limit, and replicas keep one comment',
  play({}, async (scene) => {
    const { world, stage } = scene;
    const { double, state } = stage;
    await world.launch('forge.2');
    await stage.protect({ codeOwners: true });
    state.classic = { approvals: 2, checks: ['lint'], readable: true };
    const pull = await scene.open('a');
    Object.assign(stage.stored(pull), { draft: true, reviewDecision: 'REVIEW_REQUIRED' });
    await stage.say(pull, '<!-- landq main -->\n\nA copy of the mark.', 'mallory');

    const a = await scene.land(pull);
    await scene.reply(pull, /to be marked as ready/);
    stage.stored(pull).draft = false;
    await stage.review(pull, 'bob');
    await scene.reply(pull, /1 more approval/);
    await waitFor('polls that are all free', () =>
      double.calls.slice(-20).every(({ status }) => status === 304),
    );

    // This is the state after a crash between making the comment and storing its ID.
    await world.store.db.run('UPDATE pull_reports SET comment_id = NULL');
    await stage.review(pull, 'alice');
    await scene.reply(pull, /"lint" to pass/);
    await stage.check(stage.stored(pull).sha, 'lint', 'passed');
    await scene.reply(pull, /a review of #1 that the forge requires/);
    state.comments = state.comments.filter(({ by }) => by !== 'bot');
    await stage.check(stage.stored(pull).sha, 'lint', 'failed');

    expect(await world.outcomes(a)).toEqual(['rejected: invalid']);
    await scene.reply(pull, /On #1 itself, the check "lint" failed/);
    expect(state.comments[0].body).toMatch(/A copy/);
    expect(await scene.deliver('push', {}, { secret: 'another' })).toBe(401);
    expect((await fetch(scene.webhookUrl, { method: 'POST', body: '{}' })).status).toBe(401);
  }),
);

test(
  'a squash reads as merged where its branch may move, a long-lived branch is left alone, and each queue takes its own commands',
  play({ unstarted: true, forge: { moveBranches: true, deleteBranches: true } }, async (scene) => {
    const { world, stage } = scene;
    await world.repo.commit('3.10', { 'old.txt': 'old' });
    world.options.config = (main) => ({ queues: { main, old: { ...main, target: '3.10' } } });
    world.ci.runFreely();
    await world.start();
    const [plain, develop] = [await scene.open('a'), await scene.open('develop')];
    const feature = await scene.open('feature', undefined, { base: 'develop' });
    const backport = await scene.open('fix', undefined, { base: '3.10' });
    const developTip = await world.repo.tip('develop');

    for (const pull of [plain, develop, backport]) await stage.say(pull, '/land');

    for (const pull of [plain, backport]) expect((await scene.settled(pull)).state).toBe('merged');
    expect((await scene.settled(develop)).state).toBe('closed');
    await scene.reply(backport, /Landed/);
    await waitFor('the branch to go', async () => !(await world.repo.has('a')));
    await world.quiet();
    expect(await world.repo.log('3.10')).toEqual(['3.10', `fix (#${backport})`]);
    expect(await world.repo.tip('develop')).toBe(developTip);
    expect(await stage.pull(feature)).toMatchObject({ state: 'open', base: 'develop' });
    expect((await new QueueClient(world.api.connection, 'old').requests()).items).toHaveLength(1);
  }),
);

test(
  'a stacked pull request lands only its own diff after its base has grown, and falls with a base that never enters',
  play(
    { forge: { approvals: 1, pullsOnly: true }, queue: { verify: { command: 'true', pollInterval: '1h' } } },
    async (scene) => {
      const { world, stage } = scene;
      world.ci.runFreely();
      const lower = await scene.open('a', { 'a.txt': 'draft' });
      const upper = await scene.open('b', undefined, { base: 'a' });
      await world.repo.commit('a', { 'a.txt': 'final' });
      await stage.pushed();
      await stage.review(upper, 'bob');
      await expect(world.submit('b')).rejects.toThrow(/takes only pull requests/);

      const [held, above] = [await world.submit(`#${lower}`), await world.submit(`#${upper}`)];
      await world.waitingOn(above, /written on top of/);
      await world.api.cancel(held);
      expect(await world.outcomes(held, above)).toEqual(['cancelled', 'rejected: invalid']);

      await stage.review(lower, 'bob');
      expect(await world.outcomes(await world.submit(`#${lower}`), await world.submit(`#${upper}`))).toEqual([
        'landed',
        'landed',
      ]);
      expect(await world.repo.read('a.txt')).toBe('final');
      expect(await world.repo.onRemote('diff', '--name-only', 'main^', 'main')).toBe('b.txt');

      const told = async () => (await world.intentIds('stovepipe')).filter((id) => id.includes('webhook'));
      for (const ref of ['refs/heads/a', 'refs/heads/main']) await scene.deliver('push', { ref });
      expect(await told()).toHaveLength(1);
    },
  ),
);

test(
  "one pull request's fault holds up no other, and a failed candidate goes in time",
  play({}, async (scene) => {
    const { world, stage } = scene;
    const [good, bad] = [await scene.open('a'), await scene.open('b', { BAD: '' })];
    stage.double.trouble = { at: `/issues/${good}/comments`, status: 500, json: { message: 'Server Error' } };
    await world.ci.pass(await scene.land(good));

    const broken = await scene.land(bad);
    await world.ci.fail(broken);
    await world.ci.confirmFailure(broken);
    await scene.notice(bad, /did not land[^]*found BAD[^]*git fetch origin refs\/landq\/main\/rejected\/2 /);
    expect(await stage.replies(good)).toEqual([]);
    stage.double.trouble = undefined;
    await scene.settled(good);

    await world.stop();
    world.options.env.FORGE_TOKEN = '';
    const refused = await runCli(['up'], world.envFor('up'));
    expect(refused).toMatchObject({ code: 2, stderr: expect.stringContaining('FORGE_TOKEN is not set') });
    // A token read from a file with Windows line ends has this carriage return.
    world.options.env.FORGE_TOKEN = `${stage.token}\r`;
    world.options.config = () => ({ keep: { logs: '1s' } });
    await world.start();
    await waitFor(
      'the candidate to go',
      async () => !(await world.repo.onRemote('for-each-ref', 'refs/landq')),
    );
    await waitFor(
      'the rows to go',
      async () => (await world.store.db.rows('SELECT 1 FROM pull_reports')).length === 0,
    );
  }),
);

test(
  'a pattern of checks does not pass while landq may not read whether more are to come',
  play({ queue: { build: { checks: ['ci / *'] } } }, async (scene) => {
    const { world, stage } = scene;
    stage.double.trouble = { at: '/actions/runs', status: 403, json: { message: 'Resource not accessible' } };
    const a = await scene.land(await scene.open('a'));
    await stage.check((await world.ci.running(a)).headSha, 'ci / lint', 'passed');
    await world.waitingOn(a, /may not read the Actions runs, so it cannot tell whether "ci \/ \*" has more/);
    expect(await world.repo.log()).toEqual([]);
    stage.double.trouble = undefined;
    expect(await world.outcomes(a)).toEqual(['landed']);
  }),
);
