import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { waitFor } from '@landq/testing';
import { story, TOKEN } from '../support';
import { suiteStory } from './suite';

const outcome = async (world, name, files = {}) =>
  world.ended(await world.land(name, { [name]: '', ...files }));
const names = async (world, state) => (await world.api.tests({ state })).items.map(({ name }) => name);
const tomorrow = () => new Date(Date.now() + 86_400_000).toISOString();

test(
  'of 30 changes beside a test that fails in every fourth run, only the three broken ones are rejected',
  suiteStory({}, async (world, suite) => {
    suite.flakeIn(Array.from({ length: 14 }, (_, n) => 4 * (n + 1)));
    const breaks = { 9: 'steady', 15: 'flaky', 22: 'late' };
    const changes = Array.from({ length: 30 }, (_, n) => [
      `c${n}`,
      { [breaks[n] ? `${n === 22 ? 'in-company' : 'break'}-${breaks[n]}` : `c${n}`]: '' },
    ]);
    await world.repo.branchAll(Object.fromEntries(changes));
    const ended = [];
    for (const [name] of changes) ended.push(await world.ended(await world.submit(name)));

    const rejected = ended.filter(({ status }) => status !== 'landed');
    expect(rejected.map(({ changes: [{ ref }], reason }) => [ref, reason.tests])).toEqual(
      Object.entries(breaks).map(([n, name]) => [
        `c${n}`,
        [{ classname: 'cart', name, message: `${name} went wrong` }],
      ]),
    );
    expect(rejected[0].reason.message).toMatch(
      /^The test "cart › steady" failed in build \d+, .*\ncart › steady\n {2}steady went wrong$/,
    );
    expect(suite.wholeRuns()).toBeLessThanOrEqual(56);
    expect(await names(world, 'flaky')).toEqual(['flaky']);

    const tests = [{ classname: 'cart', name: 'flaky', passed: true }];
    expect(ended[3].receipt.reruns).toEqual([
      { build: 4, whole: false, tests },
      { build: 4, whole: true, tests },
    ]);
    expect(ended[6].receipt.reruns).toEqual([{ build: 8, whole: true, tests }]);
    expect((await world.cli('status', ended[6].id)).stdout).toContain('all of build 8: cart › flaky passed');
    expect((await world.cli('flaky')).stdout).toMatch(/ flaky +\d+ in \d+ .* cart › flaky\n$/);
  }),
  240_000,
);

test('a known flake hides no other failure, and a new flake is announced', async () => {
  const heard = [];
  const server = createServer(
    (request, response) => void json(request).then((body) => response.end(String(heard.push(body)))),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const webhooks = [
    { url: `http://127.0.0.1:${server.address().port}`, secretEnv: 'SECRET', events: ['flaky'] },
  ];

  await suiteStory({ env: { SECRET: 'whsec_c2VjcmV0' }, queue: { webhooks } }, async (world, suite) => {
    suite.flakeNext();
    await outcome(world, 'teaches');
    await waitFor('the webhook', () => heard.length > 0);
    expect(heard).toMatchObject([{ type: 'flaky', data: { name: 'flaky', flakes: 1 } }]);

    for (const [flaw, message] of [
      ['lint', /the lint failed/],
      ['unhandled', /an unhandled rejection/],
      ['in-company-flaky', /"cart › flaky" failed/],
    ]) {
      suite.flakeNext();
      expect((await outcome(world, flaw)).reason).toMatchObject({
        kind: 'build-failed',
        message: expect.stringMatching(message),
      });
    }
    const failures = (await world.api.builds({ status: 'failed' })).items;
    expect(failures.filter(({ requests }) => requests.includes('main/4'))).toHaveLength(8);
    expect(suite.reruns()).toEqual(['flaky']);
    expect((await world.api.tests({ state: 'flaky' })).items).toMatchObject([{ name: 'flaky', flakes: 1 }]);
  })().finally(() => server.close());
});

test(
  'a test that rejected a change which later lands as it was is flaky, and that is its cost',
  suiteStory({ queue: { build: { rerun: undefined, retries: 0 } } }, async (world, suite) => {
    // The second run is that of the bare target.
    suite.flakeIn([1, 3]);
    const good = await outcome(world, 'good');
    const broken = await outcome(world, 'broken', { 'break-steady': '' });
    expect([good.status, broken.status, await names(world, 'flaky')]).toEqual(['rejected', 'rejected', []]);
    expect((await outcome(world, 'broken', { 'break-steady': null })).status).toBe('landed');

    const again = await world.ended((await world.api.retry(good.id)).id);
    const waitSec = (Date.parse(again.createdAt) - Date.parse(good.createdAt)) / 1000;
    expect((await world.api.tests({ state: 'flaky' })).items).toMatchObject([
      {
        name: 'flaky',
        flakes: 2,
        rejections: 1,
        waitSec,
        history: [{ outcome: 'flaked' }, { outcome: 'flaked' }],
      },
    ]);
  }),
);

test(
  'a rerun that leaves its test out blames nobody, and a flawed report still names its failures',
  suiteStory({}, async (world, suite) => {
    suite.flakeNext();
    expect((await outcome(world, 'rerun-nothing')).status).toBe('landed');
    expect((await outcome(world, 'cut-short', { 'break-steady': '' })).reason.message).toMatch(
      /^The test "cart › steady" failed .*junit.xml is cut short, so landq goes by the exit code/,
    );
  }),
);

test(
  'a try is repeated for a known flake, and passes only if a whole run does',
  suiteStory({}, async (world, suite) => {
    suite.flakeNext();
    await outcome(world, 'teaches');
    await world.repo.branchAll({ good: { good: '' }, lint: { lint: '' } });
    for (const [ref, code] of [
      ['good', 0],
      ['lint', 1],
    ]) {
      const before = suite.wholeRuns();
      suite.flakeNext();
      expect(await world.cli('try', ref, '--wait')).toMatchObject({ code });
      expect(suite.wholeRuns()).toBe(before + 2);
    }
  }),
);

test(
  "a runner's own retry counts as a flake once its content has landed",
  suiteStory({}, async (world) => {
    await outcome(world, 'retried-late', { lint: '' });
    expect(await names(world, 'flaky')).toEqual([]);
    const { receipt } = await outcome(world, 'retried-last');
    expect(receipt.reruns).toMatchObject([{ whole: false, tests: [{ name: 'last', passed: true }] }]);
    expect((await world.api.tests({ state: 'flaky' })).items).toMatchObject([
      { name: 'last', runs: 1, flakes: 1, message: 'once', history: [{ outcome: 'flaked' }] },
    ]);
  }),
);

test(
  'a quarantined test that the command does not leave out hides no later step, even in a new queue',
  suiteStory({}, async (world, suite) => {
    await world.api.quarantine({ classname: 'cart', test: 'flaky', reason: 'races', until: tomorrow() });
    suite.flakeNext();
    expect((await outcome(world, 'lint', { 'ignores-list': '' })).reason.message).toMatch(/the lint failed/);
    expect((await outcome(world, 'break-flaky', { 'ignores-list': '' })).reason.message).toMatch(
      /"cart › flaky" was not left out. That is no pass.*LANDQ_QUARANTINED_TESTS/,
    );
    suite.flakeNext();
    const { receipt } = await outcome(world, 'ignores-list');
    expect(receipt).toMatchObject({ reruns: [{ whole: true }], quarantined: [{ name: 'flaky' }] });

    await world.repo.commit('main', { 'break-flaky': '' });
    const id = await world.land('waits');
    await waitFor('the cause to be named', async () =>
      /which is red.*was not left out/.test((await world.api.request(id)).waitingOn),
    );
    await world.api.cancel(id);
  }),
);

test(
  'a quarantine frees the changes that wait for a target that fails in that test',
  suiteStory({}, async (world) => {
    await world.repo.commit('main', { 'break-steady': '' });
    const id = await world.land('waits');
    await waitFor('a red target', async () => /which is red/.test((await world.api.request(id)).waitingOn));
    await world.api.quarantine({ test: 'steady', reason: 'broken', until: tomorrow() });
    expect((await world.ended(id)).receipt.quarantined).toEqual([{ classname: 'cart', name: 'steady' }]);
  }),
);

test(
  'a flake counts only once its content has landed',
  suiteStory({}, async (world, suite) => {
    await world.api.pause();
    suite.flakeNext();
    const id = await world.land('never-lands');
    await waitFor(
      'the second whole run to pass',
      async () => (await world.api.builds({ status: 'passed' })).items[0],
    );
    await world.api.cancel(id);
    expect(await names(world, 'flaky')).toEqual([]);
    expect(await names(world, 'passing')).toEqual(['flaky']);
  }),
);

test(
  'in stovepipe, a flake names no culprit and reverts nothing',
  suiteStory(
    { as: 'verify', queue: { verify: { onRed: 'revert', pollInterval: '100ms' } } },
    async (world, suite) => {
      const isGreen = (sha) =>
        waitFor(`${sha} to be green`, async () => (await world.api.call('/green')).sha === sha);
      await isGreen(await world.repo.tip());
      for (const name of ['a', 'b']) {
        suite.flakeNext();
        await isGreen((await outcome(world, name)).landedSha);
      }
      expect((await world.api.call('/verdicts')).items.map(({ verdict }) => verdict)).toEqual([
        'green',
        'green',
        'green',
      ]);
      expect([suite.wholeRuns(), suite.reruns()]).toEqual([5, ['flaky']]);
      expect((await world.api.tests()).items).toMatchObject([{ state: 'flaky', flakes: 2 }]);
    },
  ),
);

test(
  'outside CI posts reports, which name the failed tests and let a known flake be built again',
  story({ queue: { build: { external: true, retries: 0 } } }, async (world) => {
    const post = (build, body) =>
      fetch(`${world.api.connection.url}/v1/queues/main/builds/${build.id}/reports`, {
        method: 'POST',
        headers: { authorization: `Bearer ${TOKEN}`, 'content-type': 'application/xml' },
        body,
      });
    async function run(request, failure) {
      const build = await world.ci.running(request);
      const padding = `<system-out>${'x'.repeat(2_000_000)}</system-out>`;
      await post(
        build,
        `<testsuite><testcase classname="api" name="logs in">${failure ?? ''}</testcase>${padding}</testsuite>`,
      );
      await world.api.report(build.id, { status: failure ? 'failed' : 'passed' });
    }
    const FAILS = '<failure message="timed out"/>';

    const [a, b] = [await world.land('a'), await world.land('b')];
    await run(b);
    await run(a, FAILS);
    await run(null);
    const withoutA = await world.ci.running(b, { onTopOf: [] });
    // Its second try passes, which shows the flake.
    await run(a);
    expect(await world.outcomes(a, b)).toEqual(['landed', 'landed']);
    expect(await names(world, 'flaky')).toEqual(['logs in']);
    await world.api.report(withoutA.id, { status: 'passed' });

    // The build behind keeps its guess while the flake is repeated.
    const [ahead, behind] = [await world.land('ahead'), await world.land('behind')];
    const guess = await world.ci.running(behind, { onTopOf: [ahead] });
    await run(ahead, FAILS);
    await run(ahead);
    await world.ended(ahead);
    await world.api.report(guess.id, { status: 'passed' });
    expect((await world.ended(behind)).receipt.builds).toEqual([guess.id]);

    await world.api.quarantine({ test: 'logs in', reason: 'slow', until: tomorrow() });
    const skips = await world.land('skips');
    await world.api.report((await world.ci.running(skips)).id, { status: 'passed' });
    expect((await world.ended(skips)).receipt.quarantined).toEqual([{ classname: 'api', name: 'logs in' }]);

    const c = await world.land('c');
    for (let attempt = 0; attempt < 4; attempt++) await run(c, FAILS);
    const bare = await world.ci.running(null);
    const refused = await post(bare, '<testsuite><testcase');
    expect([refused.status, await refused.json()]).toEqual([
      400,
      { error: { code: 'bad-report', message: 'The report is cut short.' } },
    ]);
    await world.api.report(bare.id, { status: 'passed' });
    for (let attempt = 0; attempt < 4; attempt++) await run(c, FAILS);
    expect((await world.ended(c)).reason).toMatchObject({
      message: expect.stringContaining('GET /tests?state=quarantined'),
      tests: [{ classname: 'api', name: 'logs in', message: 'timed out' }],
    });
  }),
);

test(
  'a change that only passes with a later one is built again once, and then rejected',
  story({}, async (world) => {
    const [broken, mends] = [
      await world.land('broken', { BAD: '' }),
      await world.land('mends', { BAD: null }, { from: 'broken' }),
    ];
    await world.ci.pass(mends);
    await world.ci.fail(broken);
    await world.ci.confirmFailure(broken);
    expect(await world.outcomes(broken, mends)).toEqual(['rejected: build-failed', 'rejected: invalid']);
  }),
);
