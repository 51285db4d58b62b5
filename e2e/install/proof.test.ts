import { mkdtemp, readdir, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { TestRepo } from '@landq/testing';
import { runCli, story } from '../support';

let folder;
beforeEach(async () => (folder = await mkdtemp(join(tmpdir(), 'landq-proof-'))));
afterEach(() => rm(folder, { recursive: true, force: true }));

const FILES = {
  'web/cart.js': '',
  'web/cart.test.js': 'require("./cart");',
  'api/orders.js': '',
  'api/orders.test.js': 'require("./orders");',
};
const SCOPES = { paths: { web: ['web/**'], api: ['api/**'] } };

/** Returns the exit code, and each problem with its fix. */
async function doctor(build, ...args) {
  const repo = await TestRepo.create(await mkdtemp(join(folder, 'repo-')), FILES);
  const config = { queues: { main: { repo: repo.remote, scopes: SCOPES, build } } };
  await writeFile(join(repo.work, 'landq.yaml'), JSON.stringify(config));
  const { code, stdout } = await runCli(
    ['doctor', '--json', '--no-probe', ...args],
    { LANDQ_WORK_DIR: folder },
    repo.work,
  );
  const problems = JSON.parse(stdout).findings.filter(({ level }) => level === 'problem');
  expect(await repo.onRemote('for-each-ref', '--format=%(refname)')).toBe('refs/heads/main');
  return [code, ...problems.map(({ message, fix }) => `${message} ${fix}`)];
}

test('jobs that pass, and fail on each break, are no problem, and leave no checkout', async () => {
  const jobs = { test: { each: 'scope', command: 'node "$LANDQ_SCOPES"/*.test.js' } };
  expect(await doctor({ jobs }, '--build')).toEqual([0]);
  const left = await readdir(join(folder, `landq-work-${process.getuid()}`), { withFileTypes: true });
  expect(left.filter((entry) => entry.isDirectory())).toEqual([]);
});

test('a break that no job notices is a problem', async () => {
  expect(await doctor({ command: 'node web/cart.test.js' }, '--build')).toEqual([
    1,
    expect.stringMatching(/^No job notices a break of api\/orders.js/),
  ]);
});

test('so is a break that only the lint notices, where there are tests', async () => {
  const jobs = {
    test: { command: 'node web/cart.test.js' },
    lint: { command: 'node --check api/orders.js' },
  };
  expect(await doctor({ jobs }, '--build')).toEqual([
    1,
    expect.stringMatching(/^No test notices .*api.* Only the job lint/),
  ]);
});

test('a job that fails on the target is shown with its output and a fix', async () => {
  const command = `node -e 'if (!process.env["SHOP_KEY"]) throw new Error("SHOP_KEY is not set")'`;
  expect(await doctor({ command }, '--build')).toEqual([
    1,
    expect.stringMatching(/^The job build fails on main \(exit 1\)[^]*is not set[^]*fromEnv: SHOP_KEY/),
  ]);
});

test('without --build, nothing runs, but a missing tool is named', async () => {
  expect(await doctor({ command: 'no-such-runner test' })).toEqual([
    1,
    expect.stringMatching(/^no-such-runner is not installed/),
  ]);
});

test('init keeps a config that fails its proof, and exits with 1', async () => {
  const repo = await TestRepo.create(folder, FILES);
  expect(await runCli(['init', '--command', 'true'], {}, repo.work)).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/Wrote landq.yaml[^]*No job notices[^]*landq doctor --build/),
  });
});

test(
  'a request quotes the failure of a target that has never passed, and names the config',
  story({ queue: { build: { command: 'no-such-runner' } } }, async (world) => {
    const id = await world.land('first');
    await world.waitingOn(id, /no-such-runner: (command )?not found"; .* the config may be the cause/);
    await world.api.cancel(id);
    await world.ended(id);
  }),
);
