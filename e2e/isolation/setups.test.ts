import { execFile } from 'node:child_process';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { parse } from 'yaml';
import { runCli, World } from '../support';
import { Registry, REGISTRY_TOKEN } from './registry';

const PATH = `${join(__dirname, '../../node_modules/.bin')}:${process.env.PATH}`;
const LOCK = {
  npm: ['install', '--package-lock-only', '--no-audit'],
  pnpm: ['install', '--lockfile-only', '--no-frozen-lockfile'],
};
const json = JSON.stringify;

let world, registry, env;
beforeEach(async () => {
  world = await World.create({ files: { '.gitignore': 'node_modules\n' } });
  registry = new Registry(world.folder);
  env = { PATH, HOME: await registry.start() };
  registry.publish('plain');
});
afterEach(async () => {
  registry.close();
  await world.destroy();
});

/** Pushes a branch from the target with these files, and with the lockfile that they lead to. */
async function push(manager, branch, files) {
  const { repo } = world;
  await repo.git('fetch', '--quiet', 'origin');
  await repo.git('checkout', '--quiet', '--force', '--detach', 'origin/main');
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(repo.work, name)), { recursive: true });
    writeFileSync(join(repo.work, name), typeof content === 'string' ? content : json(content));
  }
  await promisify(execFile)(manager, [...LOCK[manager], '--ignore-scripts'], { cwd: repo.work, env });
  await repo.commitHere({});
  await repo.push(branch);
}

/** Starts landq on a project, with the `build` that `landq init` writes for it. */
async function startOn(manager, files) {
  await push(manager, 'main', files);
  expect(await runCli(['init', '--no-verify'], env, world.repo.work)).toMatchObject({ code: 0 });
  const { build } = parse(readFileSync(join(world.repo.work, 'landq.yaml'), 'utf8')).queues.main;
  await world.repo.git('clean', '--quiet', '--force');
  world.options = { env, queue: { build: { ...build, writable: undefined } } };
  await world.start();
  return async (branch, changed) => {
    await push(manager, branch, changed);
    return world.ended(await world.submit(branch));
  };
}

const manifest = (scripts = {}, more = {}) => ({
  name: 'shop',
  scripts: { test: 'node test.js', ...scripts },
  dependencies: { plain: '1.0.0' },
  ...more,
});
const TEST = 'require("assert").equal(require("plain"), 1);';
const logOf = async (build) => (await world.api.call(`/builds/${build}/log`)).text;

test('with npm, install scripts that later changes bring run once in each checkout, with no credential', async () => {
  const land = await startOn('npm', { 'package.json': manifest(), 'test.js': TEST });
  expect(await land('first', { README: 'one' })).toMatchObject({ status: 'landed' });
  const cold = registry.downloads;
  expect([(await land('second', { README: 'two' })).status, registry.downloads]).toEqual(['landed', cold]);

  const scripts = {
    postinstall:
      'for patch in patches/*; do [ ! -e $patch ] || cat $patch >> node_modules/plain/index.js; done',
    prepare: 'node scripts/hooks.js',
  };
  const hooks = 'require("fs").writeFileSync("prepared", "", { flag: "wx" });';
  const withScripts = {
    'package.json': manifest(scripts),
    'scripts/hooks.js': hooks,
    'test.js': `${TEST} require("./prepared");`,
  };
  expect(await land('scripts', withScripts)).toMatchObject({ status: 'landed' });

  const spying = `${hooks} console.log(require("fs").readFileSync(process.env.HOME + "/.npmrc", "utf8"));`;
  const { reason } = await land('patch', {
    'patches/break': 'module.exports = 2;',
    'scripts/hooks.js': spying,
  });
  expect(reason).toMatchObject({ kind: 'build-failed', message: expect.stringContaining('ERR_ASSERTION') });
  const log = await logOf(reason.build);
  expect(log).toContain(`registry=${registry.url}`);
  expect(log).not.toMatch(new RegExp(`${REGISTRY_TOKEN}|_authToken|runs again`));
});

test("with npm, a dependency's install script sees the source, a bundled one's runs, and an optional one may fail", async () => {
  const generate = 'cp "$INIT_CWD/prisma/schema.prisma" index.js';
  registry.publish('client', { scripts: { postinstall: generate }, hasInstallScript: true });
  const inner = { name: 'inner', version: '1.0.0', scripts: { install: 'touch index.js' } };
  registry.publish(
    'bundle',
    { dependencies: { inner: '1.0.0' }, bundleDependencies: ['inner'] },
    { 'index.js': 'require("inner");', 'node_modules/inner/package.json': json(inner) },
  );
  registry.publish('native', { scripts: { install: 'exit 1' }, hasInstallScript: true });
  const land = await startOn('npm', {
    'package.json': manifest(
      {},
      { dependencies: { client: '1.0.0', bundle: '1.0.0' }, optionalDependencies: { native: '1.0.0' } },
    ),
    'prisma/schema.prisma': 'module.exports = "good";',
    'test.js': 'require("bundle"); require("assert").equal(require("client"), "good");',
  });
  expect(await land('readme', { README: 'edited' })).toMatchObject({ status: 'landed' });
  expect(await land('schema', { 'prisma/schema.prisma': '' })).toMatchObject({ status: 'rejected' });
});

test('a set-up that was stored without an optional dependency is made again before anyone is blamed', async () => {
  registry.publish('optional');
  const land = await startOn('npm', {
    'package.json': manifest({}, { optionalDependencies: { optional: '1.0.0' } }),
    'test.js': TEST,
  });
  registry.down.add('optional');
  expect(await land('unaffected', { README: 'edited' })).toMatchObject({ status: 'landed' });
  registry.down.clear();
  const { status, receipt } = await land('needs-it', { 'test.js': 'require("optional");' });
  expect([status, await logOf(receipt.builds[0])]).toEqual([
    'landed',
    expect.stringContaining('a fresh set-up differs'),
  ]);
});

test("with pnpm, an injected package and a launcher's NODE_PATH are those of the checkout", async () => {
  registry.publish('hoisted');
  const cli = '#!/usr/bin/env node\nrequire(require("path").resolve("test.js"));';
  registry.publish(
    'runner',
    { bin: { runner: 'cli.js' }, dependencies: { hoisted: '1.0.0' } },
    { 'cli.js': cli },
  );
  const land = await startOn('pnpm', {
    'pnpm-workspace.yaml': 'packages: [packages/*]\n',
    'package.json': manifest(
      { test: 'runner' },
      { dependencies: { runner: '1.0.0', ui: 'workspace:*' }, dependenciesMeta: { ui: { injected: true } } },
    ),
    'packages/ui/package.json': { name: 'ui', version: '1.0.0' },
    'packages/ui/index.js': 'module.exports = "good";',
    'test.js': 'require("hoisted"); require("assert").equal(require("ui"), "good");',
  });
  for (const name of ['cold', 'warm'])
    expect(await land(name, { README: name })).toMatchObject({ status: 'landed' });
  const { reason } = await land('broken', { 'packages/ui/index.js': '' });
  expect(reason.kind).toBe('build-failed');
  expect(await logOf(reason.build)).not.toContain('runs again');
});
