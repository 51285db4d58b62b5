import { generateKeyPairSync } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { TestRepo } from '@landq/testing';
import fc from 'fast-check';
import { Desk } from './desk';
import { Judge } from './github/judge';
import { GitHubStage } from './github/stage';
import { CHECK, playsOn } from './scene';

const { publicKey, privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
const APP_KEY = privateKey.export({ type: 'pkcs1', format: 'pem' });
const manifest = JSON.parse(readFileSync(join(__dirname, '../../docs/github-app-manifest.json'), 'utf8'));
const GRANTED = { ...manifest.default_permissions, members: 'read' };

let folder, repo, stage;
beforeAll(async () => {
  folder = await mkdtemp(join(tmpdir(), 'landq-verdicts-'));
  repo = await TestRepo.create(folder);
  await repo.commit('behind', { 'behind.txt': '' });
  await repo.commit('main', { 'later.txt': '' });
  await repo.commit('fresh', { 'fresh.txt': '' });
});
afterAll(() => rm(folder, { recursive: true, force: true }));

const reviews = (more) => ({
  type: 'pull_request',
  parameters: {
    required_approving_review_count: 1,
    dismiss_stale_reviews_on_push: false,
    require_code_owner_review: false,
    require_last_push_approval: false,
    required_review_thread_resolution: false,
    require_extra_approval_for_unattributed_changes: true,
    ...more,
  },
});
const checks = (names, strict = false) => ({
  type: 'required_status_checks',
  parameters: {
    required_status_checks: names.map((name) => (typeof name === 'string' ? { context: name } : name)),
    strict_required_status_checks_policy: strict,
  },
});
const scanning = { type: 'code_scanning', parameters: { code_scanning_tools: [] } };
const update = { type: 'update', parameters: { update_allows_fetch_and_merge: false } };
const committers = {
  type: 'committer_email_pattern',
  parameters: { operator: 'ends_with', pattern: '@example.com' },
};
const ofHouseCi = { context: 'house', integration_id: 42 };
const classic = (more) => ({ approvals: 0, checks: [], readable: true, ...more });

/** A new double with an approved pull request #1, and a desk that acts as the App unless `asUser` is set. */
async function given({ state = {}, pull = {}, branch = 'fresh', permissions = GRANTED, asUser, ...options }) {
  await stage?.end();
  stage = await GitHubStage.create(repo);
  stage.double.limits.minuteMs = 1;
  stage.double.app = { key: publicKey, permissions, tokenLifeMs: 3_600_000 };
  Object.assign(stage.state, state);
  Object.assign(stage.stored(await stage.open(branch, {})), pull);
  await stage.review(1, 'bob');
  return Desk.open(stage, options, asUser ? undefined : APP_KEY);
}
afterEach(() => stage?.end());

const report = (context, app) =>
  stage.state.statuses.push({
    id: stage.state.nextId(),
    sha: stage.stored(1).sha,
    context,
    state: 'success',
    app,
  });

const withRules = (rules, more) => ({ state: { rules }, ...more });
const STRICT = checks([], true);

test.each([
  ["has GitHub's present defaults", withRules([reviews(), STRICT]), /^ready/],
  [
    'meets rules that landq does not know',
    withRules([{ type: 'code_quality' }, { type: 'full_moon_only' }, reviews({ require_two_moons: true })]),
    /^ready/,
  ],
  [
    'falls short of one',
    withRules([{ type: 'code_coverage' }], { pull: { unmet: ['code_coverage'] } }),
    /^person: GitHub to confirm that #1 has the required code coverage/,
  ],
  [
    'falls short of one that is accepted',
    withRules([{ type: 'code_coverage' }], {
      pull: { unmet: ['code_coverage'] },
      forge: { acceptRules: ['code_coverage'] },
    }),
    /^person: GitHub to stop calling #1 blocked/,
  ],
  [
    'has its approval, but not by the review decision',
    withRules([reviews()], { pull: { reviewDecision: 'REVIEW_REQUIRED' } }),
    /^person: a review of #1 that the forge requires/,
  ],
  [
    'is blocked for no reason that landq can see',
    withRules([reviews()], { pull: { mergeState: 'BLOCKED' } }),
    /^person: GitHub to stop calling/,
  ],
  [
    'has not been judged yet',
    withRules([reviews()], { pull: { mergeState: 'UNKNOWN' } }),
    /^checks: GitHub to work out/,
  ],
  [
    'is behind, under rules that landq can read',
    withRules([reviews(), STRICT], { branch: 'behind' }),
    /^ready/,
  ],
  [
    'is behind and unattributed',
    withRules([reviews(), STRICT], { branch: 'behind', pull: { isUnattributed: true } }),
    /^person: 1 more approval of #1, which has changes/,
  ],
  [
    'was behind before GitHub could judge it',
    withRules([scanning, STRICT], { branch: 'behind' }),
    /^person: .*code scanning, which it does only once the branch is up to date/,
  ],
  [
    'is stacked, under rules that landq can read',
    withRules([reviews()], { pull: { base: 'behind' } }),
    /^ready/,
  ],
  [
    "is stacked, under one that is GitHub's to judge",
    withRules([scanning], { pull: { base: 'behind' } }),
    /^person: #1 to be based on main/,
  ],
  [
    'can be judged by nobody',
    withRules([{ type: 'code_coverage' }, checks(['landq'])]),
    /^rule: .*the required check "landq" on main.*code coverage/,
  ],
  [
    'can be judged by nobody, on an accepted rule',
    withRules([{ type: 'code_coverage' }, checks(['landq'])], { forge: { acceptRules: ['code_coverage'] } }),
    /^ready/,
  ],
  ['is under a pattern that landq would bypass', withRules([committers]), /^rule: .*committer_email_pattern/],
  [
    'is under one that is accepted',
    withRules([committers], { forge: { acceptRules: ['committer_email_pattern'] } }),
    /^ready/,
  ],
  [
    'is under a ruleset that is not run for landq',
    {
      state: {
        otherRulesets: [{ id: 8, name: 'Scan', branch: 'main', rules: [scanning], bypass: 'exempt' }],
      },
    },
    /^rule: .*exempt from the ruleset "Scan"/,
  ],
])('a pull request that %s', async (_, setting, expected) => {
  expect(await (await given(setting)).judge(1)).toMatch(expected);
});

test("a head keeps GitHub's last verdict while it is behind, for the rules that it was given on", async () => {
  const desk = await given(
    withRules([scanning, STRICT], { pull: { labels: ['hold'] }, forge: { blockingLabels: ['hold'] } }),
  );
  const judgeBehind = async () => {
    jest.spyOn(stage.state, 'isBehind').mockResolvedValueOnce(true);
    return desk.judge(1);
  };
  expect(await desk.judge(1)).toMatch(/the label "hold"/);
  stage.stored(1).labels = [];
  expect(await judgeBehind()).toBe('ready');
  stage.state.rules.push({ type: 'code_quality' });
  expect(await judgeBehind()).toMatch(/has a pass of code quality, which/);
  stage.stored(1).unmet = ['code_scanning'];
  await desk.judge(1);
  expect(await judgeBehind()).toMatch(/code scanning/);
});

test.each([
  ['the private App that must report it', 42, /^ready/],
  ['another private App', 77, /^person: GitHub to confirm that #1 has "house" from the App/],
  ['a public App', 41, /^checks: "house" from the App 42/],
  ['a person', undefined, /^checks: "house" from the App 42/],
])('a status from %s', async (_, app, expected) => {
  const desk = await given(withRules([checks([ofHouseCi])]));
  report('house', app);
  expect(await desk.judge(1)).toMatch(expected);
});

test.each([
  ['was skipped in another workflow', 2, 'skipped', GRANTED, /^ended/],
  ['passed in another workflow', 2, 'success', GRANTED, /^ended/],
  ['was skipped when its workflow ran again', 1, 'skipped', GRANTED, /^ended/],
  ['passed when its workflow ran again', 1, 'success', GRANTED, /^ready/],
  [
    'passed in a workflow that landq may not read',
    1,
    'success',
    { ...GRANTED, actions: undefined },
    /^ended/,
  ],
])('a job that failed, and whose name then %s', async (_, workflow, conclusion, permissions, expected) => {
  const desk = await given(withRules([checks(['build'])], { permissions }));
  const { sha } = stage.stored(1);
  stage.state.runs.push(
    { id: 1, sha, workflow: 1, status: 'completed' },
    { id: 2, sha, workflow, status: 'completed' },
  );
  stage.state.checkRuns.push(
    { id: 11, run: 1, sha, name: 'build', conclusion: 'failure' },
    { id: 12, run: 2, sha, name: 'build', conclusion },
  );
  expect(await desk.judge(1)).toMatch(expected);
});

const restricted = (restrictions, more) => ({ state: { classic: classic({ restrictions }) }, ...more });
const updatedBy = (bypassActors, more) => ({ state: { rules: [update], bypassActors }, ...more });

test.each([
  ['is named in the restrictions', restricted({ users: ['Alice'] }), 'alice', undefined],
  ['is in a team that is', restricted({ teams: ['leads', 'devs'] }), 'alice', undefined],
  ['is an admin', restricted({}), 'bob', undefined],
  ['is left out', restricted({ teams: ['leads'] }), 'alice', 'alice is not among those who may push to main'],
  [
    'may be in a team that landq cannot read',
    restricted({ teams: ['devs'] }, { permissions: manifest.default_permissions }),
    'alice',
    'landq may not read whether alice is among those who may push to main',
  ],
  [
    'is left out of restrictions that are accepted',
    restricted({}, { forge: { acceptRules: ['restrictions'] } }),
    'alice',
    undefined,
  ],
  [
    'has a role that may update',
    updatedBy([{ actor_type: 'RepositoryRole', actor_id: 4 }]),
    'alice',
    undefined,
  ],
  ['owns the organisation', updatedBy([{ actor_type: 'OrganizationAdmin' }]), 'bob', undefined],
  [
    'may not update',
    updatedBy([
      { actor_type: 'RepositoryRole', actor_id: 5 },
      { actor_type: 'Team', actor_id: 1 },
    ]),
    'alice',
    expect.stringMatching(/^alice is not among .*"Restrict updates"/),
  ],
  [
    'is under a bypass list that landq cannot read',
    updatedBy(undefined),
    'alice',
    expect.stringMatching(/^landq may not read/),
  ],
])('a writer who %s', async (_, setting, user, expected) => {
  expect(await (await given(setting)).refusalOf(user)).toEqual(expected);
});

const onChecks = (names) => ({ build: { checks: names } });

test.each([
  [
    'a classic check that only pull requests get',
    { state: { classic: classic({ checks: ['pr-title', CHECK] }) }, queue: onChecks([CHECK]) },
    /^problem: .*requires "pr-title" on every pushed commit.*in a ruleset instead/,
  ],
  [
    'signatures that landq may bypass, with no key',
    withRules([{ type: 'required_signatures' }]),
    /^problem: .*only signed commits.*sign:/,
  ],
  [
    "code owners beside landq's own check",
    withRules([reviews({ require_code_owner_review: true }), checks(['landq'])]),
    /^problem: .*code owners.*Remove the required check "landq"/,
  ],
  [
    'strict checks beside code scanning',
    withRules([scanning, STRICT]),
    /^warning: .*Turn off "Require branches to be up to date/,
  ],
  [
    'a strategy that is not allowed',
    withRules([reviews({ allowed_merge_methods: ['merge'] })]),
    /^problem: .*Set "strategy" to merge/,
  ],
  [
    'a pattern of checks without the Actions permission',
    { queue: onChecks(['ci / *']), permissions: { ...GRANTED, actions: undefined } },
    /^problem: .*lacks actions/,
  ],
  [
    "a pattern that refuses landq's address",
    { state: { rules: [committers], mayBypass: false } },
    /^problem: .*refuses commits by landq@localhost/,
  ],
])('doctor names %s', async (_, setting, expected) => {
  expect(await (await given(setting)).flaws()).toEqual([expect.stringMatching(expected)]);
});

test.each([
  [{ isDeployKey: true }, [{ actor_type: 'DeployKey' }], []],
  [{ account: 'bob' }, [{ actor_type: 'Team', actor_id: 1 }], []],
  [{ account: 'alice' }, [{ actor_type: 'Integration', actor_id: 77 }], [/stops the pushes of alice/]],
  [{ account: 'alice' }, undefined, [/git pushes as alice, and landq cannot see/]],
])(
  'doctor checks %j, who really pushes, against the bypass list %j',
  async (pusher, bypassActors, expected) => {
    const desk = await given({ state: { rules: [reviews()], bypassActors } });
    expect(await desk.flaws(pusher)).toEqual(expected.map((pattern) => expect.stringMatching(pattern)));
  },
);

describe('over generated protections, permissions and kinds of CI', () => {
  const seed = Number(process.env.PROPERTY_SEED ?? 25);
  const numRuns = Number(process.env.PROPERTY_RUNS ?? 80);
  const rarely = (value, usual) =>
    fc.oneof({ weight: 7, arbitrary: fc.constant(usual) }, { weight: 1, arbitrary: value });
  const seldom = rarely(fc.constant(true), false);
  const oneOf = fc.constantFrom;

  const rule = fc.oneof(
    fc
      .record({
        required_approving_review_count: fc.nat(2),
        require_code_owner_review: fc.boolean(),
        required_review_thread_resolution: fc.boolean(),
        require_two_moons: seldom,
        allowed_merge_methods: rarely(oneOf(['squash'], ['merge']), ['merge', 'squash', 'rebase']),
      })
      .map(reviews),
    fc
      .tuple(fc.subarray([CHECK, 'pr-title', 'landq', ofHouseCi], { maxLength: 2 }), fc.boolean())
      .map((args) => checks(...args)),
    oneOf(scanning, { type: 'code_quality' }, { type: 'full_moon_only' }, { type: 'deletion' }),
    oneOf(update, committers, { type: 'required_signatures' }, { type: 'required_linear_history' }),
  );
  const ruleset = fc.record({
    rules: fc.array(rule, { minLength: 1, maxLength: 3 }),
    bypass: rarely(oneOf('never', 'exempt', 'pull_requests_only'), 'always'),
    actors: oneOf(
      undefined,
      [{ actor_type: 'RepositoryRole', actor_id: 4 }],
      [{ actor_type: 'Team', actor_id: 1 }],
    ),
  });
  const protection = fc.record({
    approvals: fc.nat(2),
    checks: rarely(fc.subarray([CHECK, 'pr-title', 'landq']), []),
    readable: rarely(fc.constant(false), true),
    strict: fc.boolean(),
    codeOwners: fc.boolean(),
    deployments: seldom,
    bindsLandq: fc.boolean(),
    restrictions: rarely(oneOf({ users: ['bob'] }, { teams: ['leads'], apps: ['landq-app'] }), undefined),
    bypassers: rarely(fc.constant({}), undefined),
  });
  const setUp = fc.record({
    rulesets: fc.array(ruleset, { maxLength: 2 }),
    classic: fc.option(protection, { freq: 2, nil: undefined }),
    asUser: fc.boolean(),
    withheld: rarely(oneOf('actions', 'members', 'administration', 'statuses'), undefined),
    queue: fc.record({
      build: oneOf({ command: 'true' }, { external: true }, { checks: [CHECK] }, { checks: ['ci/*'] }),
      strategy: oneOf('squash', 'rebase', 'merge'),
      sign: rarely(fc.constant({ key: 'key' }), undefined),
    }),
  });

  const stateOf = ({ rulesets, classic }) => ({
    otherRulesets: rulesets.map((each, index) => ({
      ...each,
      id: 10 + index,
      name: `Set ${index}`,
      branch: 'main',
    })),
    classic,
    roles: { alice: 'write', bob: 'admin', carol: 'write', bot: 'admin' },
  });
  const deskFor = ({ withheld, asUser, queue, ...rest }, more) =>
    given({
      state: stateOf(rest),
      permissions: { ...GRANTED, ...(withheld && { [withheld]: undefined }) },
      asUser,
      queue,
      ...more,
    });

  async function makeReady(on, number) {
    for (const reviewer of ['bob', 'carol']) await on.review(number, reviewer);
    const { sha } = on.stored(number);
    for (const name of [CHECK, 'pr-title']) await on.check(sha, name, 'passed');
    on.state.statuses.push({ id: on.state.nextId(), sha, context: 'house', state: 'success', app: 42 });
  }

  const clean = [];
  test('if doctor is clean, a ready pull request may be submitted, is judged ready, and its push is taken', async () => {
    const property = fc.asyncProperty(setUp, oneOf('fresh', 'behind'), async (setting, branch) => {
      const desk = await deskFor(setting, { branch });
      if ((await desk.flaws()).length > 0) return;
      clean.push(setting);
      await makeReady(stage, 1);
      expect([await desk.refusalOf('bob'), await desk.judge(1)]).toEqual([undefined, 'ready']);

      // The commit may have been tested under another ID, so it has only landq's own status.
      const { sign, strategy, committer } = desk.config;
      const login = await desk.forge.login();
      stage.state.statuses.push({ sha: 'pushed', context: 'landq', state: 'success' });
      const push = { branch: 'main', commit: 'pushed', login, committer: committer.email };
      expect(
        new Judge(stage.state).takes({ ...push, isSigned: Boolean(sign), isMerge: strategy === 'merge' }),
      ).toBe(true);
    });
    await fc.assert(property, { seed, numRuns });
    expect(clean.length).toBeGreaterThan(numRuns / 5);
  });

  test('whatever doctor says, a pull request that falls short of a rule is never judged ready', async () => {
    const shortfall = oneOf(
      {
        unmet: [
          'code_scanning',
          'code_quality',
          'full_moon_only',
          'require_two_moons',
          'required_deployments',
        ],
      },
      { unmet: ['code_owners'] },
      { isUnattributed: true },
      { threads: [false] },
      { reviews: [] },
    );
    let short = 0;
    const property = fc.asyncProperty(
      setUp,
      oneOf('fresh', 'behind'),
      shortfall,
      async (setting, branch, lack) => {
        const desk = await deskFor(setting, { branch });
        await makeReady(stage, 1);
        if (!new Judge(stage.state).fallsShort(Object.assign(stage.stored(1), lack))) return;
        short++;
        expect(await desk.judge(1).catch(({ message }) => message)).not.toBe('ready');
      },
    );
    await fc.assert(property, { seed, numRuns });
    expect(short).toBeGreaterThan(numRuns / 10);
  });

  test('a whole landq lands under the fullest of the clean set-ups', async () => {
    const sizeOf = ({ rulesets, classic }) =>
      rulesets.flatMap(({ rules }) => rules).length + (classic ? 2 : 0);
    const samples = clean
      .filter(({ queue }) => !queue.sign && !queue.build.external)
      .sort((a, b) => sizeOf(b) - sizeOf(a));
    for (const asUser of [false, true]) {
      const setting = samples.find((sample) => sample.asUser === asUser);
      const forge = asUser ? {} : { tokenEnv: undefined, app: { id: '77', privateKeyEnv: 'APP_KEY' } };
      const options = { queue: setting.queue, forge, env: { APP_KEY }, unstarted: true };
      await playsOn(GitHubStage.create)(options, async (scene) => {
        scene.stage.double.app = { key: publicKey, permissions: GRANTED, tokenLifeMs: 3_600_000 };
        Object.assign(scene.stage.state, stateOf(setting));
        await scene.world.start();
        await makeReady(scene.stage, await scene.open('a'));
        const id = await scene.submitting(() => scene.stage.say(1, '/land', 'bob'));
        if (!setting.queue.build.command) await scene.ci(id, 'passed');
        expect(await scene.world.outcomes(id)).toEqual(['landed']);
      })();
    }
  });
});
