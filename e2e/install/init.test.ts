import { existsSync } from 'node:fs';
import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { loadConfig } from '@landq/config';
import { TestRepo } from '@landq/testing';
import Ajv from 'ajv';
import { parse } from 'yaml';
import { runCli, Running } from '../support';

let folder;
beforeEach(async () => (folder = await mkdtemp(join(tmpdir(), 'landq init-'))));
afterEach(() => rm(folder, { recursive: true, force: true }));

const manifest = (test) => JSON.stringify({ name: 'shop', scripts: { test } });
const configOf = ({ work }) => join(work, 'landq.yaml');

const TESTED = { 'test.sh': 'test ! -e BAD' };

async function initAndProve(repo, ...args) {
  const result = await runCli(['init', ...args], {}, repo.work);
  expect(result).toMatchObject({ code: 0 });
  return { ...result, queues: loadConfig(configOf(repo)).queues };
}

const init = (repo, ...args) => initAndProve(repo, '--no-verify', ...args);

/** Returns what `land --wait` gave, and the log of the first build. */
async function upAndLand(repo, branch) {
  const up = Running.cli(['up', '--port', '0'], {}, repo.work);
  try {
    await up.ready();
    const landed = await runCli(['land', branch, '--wait'], {}, repo.work);
    return { ...landed, log: (await runCli(['logs', '1'], {}, repo.work)).stdout };
  } finally {
    await up.stop();
  }
}

test('init, up and land get a first change tested and landed', async () => {
  const repo = await TestRepo.create(
    folder,
    { 'test.sh': '. ./shop.sh; cat feature.txt', 'shop.sh': '', 'feature.txt': '' },
    'trunk',
  );
  await repo.commit('feature', { 'feature.txt': 'new' });

  const { stdout } = await initAndProve(repo);

  expect(stdout).toMatch(/passes on trunk.*\n.*notices a break of shop.sh/);
  expect(stdout).toMatch(/landq up.*\n.*landq land BRANCH --wait/);
  expect(await upAndLand(repo, 'feature')).toMatchObject({ code: 0, log: expect.stringMatching(/^new\n?$/) });
  expect(await repo.log()).toEqual(['feature']);
});

test("it sets up reports and reruns for Node's runner, so that a flake lands and a broken test is named", async () => {
  const name = 'adds "up" (1 + 1)';
  const tests = `const { describe, test } = require('node:test');
    const fs = require('node:fs');
    describe('cart', () => test(${JSON.stringify(name)}, () => {
      if (process.env.LANDQ_BUILD === '1' && !process.env.LANDQ_FAILED_TESTS) throw new Error('the first try fails');
    }));
    test('is not broken', () => { if (fs.existsSync('BAD')) throw new Error('found BAD'); });`;
  const lockfile = JSON.stringify({ name: 'shop', lockfileVersion: 3, packages: { '': { name: 'shop' } } });
  const files = {
    'package.json': manifest('node --test'),
    'package-lock.json': lockfile,
    'cart.test.js': tests,
  };
  const repo = await TestRepo.create(folder, files);
  await repo.branchAll({ good: { good: '' }, bad: { BAD: '' } });
  await init(repo);

  expect(await upAndLand(repo, 'good')).toMatchObject({ code: 0 });
  expect((await upAndLand(repo, 'bad')).stdout).toMatch(
    /The test "cart.test.js › is not broken" failed[^]*found BAD/,
  );
});

test('with no remote, it says so, and a change lands in the repository itself', async () => {
  const repo = await TestRepo.create(folder, TESTED);
  await repo.git('remote', 'remove', 'origin');
  await repo.git('switch', '--create', 'feature');
  await repo.commitHere({ 'feature.txt': 'new' });

  const { stdout, stderr } = await init(repo);

  expect(stdout).toContain('landq land feature --wait');
  expect(stderr).toMatch(/There is no remote/);
  expect(await upAndLand(repo, 'feature')).toMatchObject({ code: 0 });
  expect(await repo.git('show', 'main:feature.txt')).toBe('new');
});

test('with no tests that it knows on the target, it writes nothing', async () => {
  const repo = await TestRepo.create(folder, { Gemfile: '', 'lib/shop.rb': '' });
  await writeFile(join(repo.work, 'test.sh'), 'not committed');

  expect(await runCli(['init'], {}, repo.work)).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/No tests were found[^]*landq init --command/),
  });
  expect(existsSync(configOf(repo))).toBe(false);
});

test('it offers the forge that the remote is on, and --forge takes the offer', async () => {
  const repo = await TestRepo.create(folder, TESTED);
  await repo.git('remote', 'set-head', 'origin', 'main');
  await repo.git('remote', 'set-url', 'origin', 'git@github.com:acme/shop.git');

  expect((await init(repo)).stderr).toMatch(/The remote is on GitHub.*--forge/);
  expect((await init(repo, '--force', '--forge')).queues.main.forge).toMatchObject({
    repo: 'acme/shop',
    moveBranches: true,
  });
});

test("a submodule's cases are tested", async () => {
  const cases = await TestRepo.create(await mkdtemp(join(folder, 'cases-')), { rate: '20' });
  const repo = await TestRepo.create(folder, {
    'test.sh': 'test ! -e cases/rate || cmp cases/rate rate',
    rate: '20',
  });
  await repo.git('-c', 'protocol.file.allow=always', 'submodule', '--quiet', 'add', cases.remote, 'cases');
  await repo.commitHere({});
  await repo.push('main');
  await repo.branchAll({ lower: { rate: '10' } });
  await init(repo);

  expect(await upAndLand(repo, 'lower')).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('differ'),
  });
});

test.each([
  ['https://bot:s3cret@git.example.com/shop.git', 'https://git.example.com/shop.git'],
  ['https://s3cret@git.example.com/shop.git', 'https://git.example.com/shop.git'],
  ['https://bot:a@s3cret@git.example.com:8443/shop.git?key=s3cret', 'https://git.example.com:8443/shop.git'],
  ['ssh://git:s3cret@git.example.com/shop.git', 'ssh://git@git.example.com/shop.git'],
  ['https://git.example.com/@team/shop.git', 'https://git.example.com/@team/shop.git'],
  ['git@git.example.com:shop.git', 'git@git.example.com:shop.git'],
])('the remote %s is written with no credential', async (url, written) => {
  const repo = await TestRepo.create(folder, TESTED);
  // With the default branch on record, the remote is never asked.
  await repo.git('remote', 'set-head', 'origin', 'main');
  await repo.git('remote', 'set-url', 'origin', url);

  const { stdout, stderr, queues } = await init(repo);

  expect(queues.main.repo).toBe(written);
  expect(stdout + stderr + (await readFile(configOf(repo), 'utf8'))).not.toContain('s3cret');
  expect(stderr.includes('holds a credential')).toBe(url !== written);
});

test("it ignores a workspace's changesets", async () => {
  const repo = await TestRepo.create(folder, {
    'package.json': JSON.stringify({ workspaces: ['packages/*'] }),
    'package-lock.json': '{}',
    'packages/shop/package.json': manifest('node --test'),
    '.changeset/config.json': '{}',
  });
  expect((await init(repo)).queues.main).toMatchObject({
    scopes: 'workspaces',
    ignore: ['.changeset/**/*.md'],
  });
});

test('it replaces a config only with --force, and keeps odd names and commands as they are', async () => {
  const repo = await TestRepo.create(folder, {}, '3.10');
  await writeFile(configOf(repo), 'mine');
  const command = `echo "a: b" # 'c'\n  make`;

  expect(await runCli(['init'], {}, repo.work)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('exists already'),
  });
  expect(await readFile(configOf(repo), 'utf8')).toBe('mine');
  expect((await init(repo, '--force', '--command', command)).queues['3.10']).toMatchObject({
    target: '3.10',
    build: { command },
  });
});

test('it names the cause outside a repository, and where the remote is unclear', async () => {
  expect((await runCli(['init'], {}, folder)).stderr).toMatch(/Run this in a clone/);

  const repo = await TestRepo.create(folder, TESTED);
  await repo.git('remote', 'rename', 'origin', 'mine');
  await repo.git('remote', 'add', 'theirs', '../remote.git');
  expect((await runCli(['init'], {}, repo.work)).stderr).toMatch(/--remote: mine, theirs/);
  expect((await init(repo, '--remote', 'theirs')).queues.main.repo).toBe(repo.remote);
});

test("the JSON Schema takes what landq takes, as an editor's YAML reads it, and finds mistakes", async () => {
  const repo = await TestRepo.create(folder, TESTED);
  await init(repo);
  const schema = JSON.parse(await readFile(join(repo.work, 'landq.schema.json'), 'utf8'));
  const check = new Ajv({ strict: false, validateFormats: false }).compile(schema);
  const fits = (keys) => check(parse(`queues: { main: { repo: r, ${keys} } }`));

  expect(check(parse(await readFile(configOf(repo), 'utf8')))).toBe(true);
  expect(fits('target: 3.10, buildBudget: 8, build: { external: true, timeout: 1h }')).toBe(true);
  expect(fits('build: { command: true }, scopes: { paths: { web: [web/**] } }')).toBe(true);
  expect(fits('build: { comand: make }')).toBe(false);
  expect(fits('build: { external: maybe }')).toBe(false);
  expect(fits('build: { command: make }, buildBudget: 0')).toBe(false);
  expect(fits('build: { command: make }, strategy: octopus')).toBe(false);
});
