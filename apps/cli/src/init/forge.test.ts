import { createServer } from 'node:http';
import { parseConfig } from '@landq/config';
import { filesWith } from '../project/testing';
import { forgeOf } from './forge';
import { planFor } from './plan';
import { configText } from './template';
import { workflowsAsCi } from './workflows/as-ci';

const GITHUB = { type: 'github', repo: 'acme/shop', tokenEnv: 'GITHUB_TOKEN', moveBranches: true };
const gitea = (url) => ({ type: 'gitea', url, repo: 'acme/shop', tokenEnv: 'GITEA_TOKEN' });

test.each([
  ['git@github.com:acme/shop.git', GITHUB],
  ['ssh://git@ssh.github.com:443/acme/shop', GITHUB],
  ['https://acme.ghe.com/acme/shop/', { ...GITHUB, url: 'https://acme.ghe.com' }],
  ['https://gitea.example.com:3000/git/acme/shop.git', gitea('https://gitea.example.com:3000/git')],
  ['git@git.example.com:acme/shop.git', undefined],
  ['/srv/github.com/acme/shop.git', undefined],
])('the forge of %s', async (remote, entry) => {
  expect(await forgeOf(remote, filesWith({}))).toEqual(entry);
});

test('a server with any name is Gitea if it answers as Gitea', async () => {
  const server = createServer(({ url }, reply) =>
    reply.end(url === '/api/v1/version' ? '{"version":"1.25.5"}' : ''),
  );
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  const url = `http://127.0.0.1:${server.address().port}`;
  try {
    expect(await forgeOf(`${url}/acme/shop.git`, filesWith({}))).toEqual(gitea(url));
    expect(await forgeOf(`${url}/other/acme/shop.git`, filesWith({}))).toBeUndefined();
  } finally {
    server.close();
  }
});

const ON = { pull_request: null, push: { branches: ['main', 'landq/**'] } };
const STEPS = [{ uses: 'actions/checkout@v5' }, { run: 'npm test' }];

async function judge({ on = ON, job = {}, script = 'mocha', forge = 'github' } = {}) {
  const files = filesWith({
    'package.json': { scripts: { test: script } },
    '.github/workflows/label.yml': {
      on: 'pull_request',
      jobs: { label: { steps: [{ uses: 'actions/labeler@v5' }] } },
    },
    '.github/workflows/ci.yml': { name: 'ci', on, jobs: { test: { steps: STEPS, ...job } } },
  });
  const plan = await planFor(files, 'main');
  return {
    plan,
    ...(await workflowsAsCi(
      files,
      plan.workflows,
      plan.jobs.map(({ from }) => from),
      { forge, name: 'main', target: 'main' },
    )),
  };
}

test.each([
  [{}, 'test'],
  [{ forge: 'gitea' }, 'ci / test (push)'],
  [{ job: { strategy: { matrix: { node: [20, 22] } } } }, 'test (*)'],
  [{ job: { name: 'Node ${{ matrix.node }}', strategy: { matrix: { node: [20] } } } }, 'Node *'],
])('with %j, the check is %j, and tests a pull request as it tests a candidate', async (given, name) => {
  expect(await judge(given)).toMatchObject({ checks: [name], fixes: [], testsAlike: true });
});

test.each([
  { on: { ...ON, pull_request: { paths: ['src/**'] } } },
  { job: { steps: [...STEPS, { run: 'npm run e2e', if: "github.event_name == 'push'" }] } },
  { job: { steps: [{ uses: 'actions/checkout@v5', with: { ref: 'main' } }, STEPS[1]] } },
  { job: { steps: [...STEPS, { uses: 'acme/scan@v1' }] } },
  { job: { env: { KEY: '${{ secrets.KEY }}' } } },
  { script: 'nx affected -t test' },
  { script: 'jest --changedSince=origin/main' },
])("with %j, a pull request's run may differ", async (given) => {
  expect(await judge(given)).toMatchObject({ fixes: [], testsAlike: false });
});

test.each([
  [{ on: 'pull_request' }, /add 'landq\/\*\*'/],
  [{ on: { ...ON, push: { paths: ['src/**'] } } }, /filter on paths/],
  [{ job: { if: "github.event_name == 'pull_request'" } }, /run on every push/],
])('with %j, the jobs stay commands, and the config says what to change', async (given, fix) => {
  const { plan, ...judged } = await judge(given);
  const text = configText({}, plan, { entry: GITHUB, isTaken: true, ...judged });
  expect([text, judged.testsAlike]).toEqual([expect.stringMatching(fix), false]);
  expect(parseConfig(text, 'landq.yaml').queues.main).toMatchObject({
    build: { command: 'npm test' },
    forge: GITHUB,
  });
});

test('an offer is a comment, and one that is taken has the checks as CI', async () => {
  const { plan, ...judged } = await judge();
  const textWith = (isTaken) => configText({}, plan, { entry: GITHUB, isTaken, ...judged });
  const queueOf = (text) => parseConfig(text, 'landq.yaml').queues.main;
  expect(queueOf(textWith(false)).forge).toBeUndefined();
  expect(
    queueOf(textWith(false).replace(/# (?=forge:| {2}(type|repo|token|move))/g, '')).forge,
  ).toMatchObject(GITHUB);
  expect(queueOf(textWith(true))).toMatchObject({
    build: { checks: ['test'], reusePullChecks: true },
    forge: GITHUB,
  });
  const differing = configText({}, plan, { entry: GITHUB, isTaken: true, ...judged, testsAlike: false });
  expect(queueOf(differing).build.reusePullChecks).toBeUndefined();
});
