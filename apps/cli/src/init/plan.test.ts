import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { filesWith } from '../project/testing';
import { planFor } from './plan';
import { written } from './testing';

const NPM = { 'package-lock.json': '{}' };
const PNPM = { 'pnpm-lock.yaml': '', 'pnpm-workspace.yaml': 'packages: [packages/*]' };
const UNLESS_BAD = 'test ! -e BAD';
const member = (name, test = UNLESS_BAD) => ({ name, scripts: { test } });
const workspace = (scripts, more = {}) => ({
  ...NPM,
  'package.json': { workspaces: ['packages/*'], scripts },
  'packages/a/package.json': member('a'),
  'packages/b/package.json': member('b'),
  ...more,
});

describe('a workspace', () => {
  test('whose only suite is at the top gets a job on the whole tree', async () => {
    const untested = { 'packages/a/package.json': { name: 'a' }, 'packages/b/package.json': { name: 'b' } };
    const { queue } = await written(workspace({ test: 'mocha' }, untested));
    expect([queue.scopes, queue.build.jobs]).toEqual(['workspaces', { test: { command: 'npm test' } }]);
  });

  test("whose top script runs the packages' tests and then a suite of its own keeps both", async () => {
    const { failing } = await written(workspace({ test: `npm test --workspaces && ${UNLESS_BAD}` }));
    expect([failing(), failing({ BAD: '' }, { LANDQ_SCOPES: 'a' })]).toEqual([[], ['test']]);
  });

  test("whose top suite does not run the packages' tests gets a job for each", async () => {
    const { summaries } = await written(workspace({ test: 'mocha' }));
    expect(Object.values(summaries)).toEqual(['npm test', 'npm run --if-present --workspaces test']);
  });

  test('whose top pretest builds the packages runs it', async () => {
    const needsBuild = { 'packages/a/package.json': member('a', 'test -e ../../built') };
    const { failing } = await written(
      workspace({ pretest: 'touch built', test: 'npm test -ws' }, needsBuild),
    );
    expect(failing({}, { LANDQ_SCOPES: 'a' })).toEqual([]);
  });

  test("whose top script is only the packages' tests is narrowed, until that script is edited", async () => {
    const { failing } = await written(workspace({ test: 'npm test --workspaces' }));
    const inB = { 'packages/b/BAD': '' };
    expect(['a', 'b'].map((LANDQ_SCOPES) => failing(inB, { LANDQ_SCOPES }))).toEqual([[], ['test']]);

    const edited = workspace({ test: 'npm test --workspaces', posttest: 'false' });
    expect(failing(edited, { LANDQ_SCOPES: 'a' })).toEqual(['test']);
  });

  test('tests a pnpm package that has no name, and fails where a scope matches nothing', async () => {
    const { failing } = await written({
      ...PNPM,
      'package.json': { scripts: { test: 'pnpm -r test' } },
      'packages/a/package.json': member(undefined),
    });
    const inA = { LANDQ_SCOPES: 'packages/a' };
    expect([failing({}, inA), failing({ 'packages/a/BAD': '' }, inA)]).toEqual([[], ['test']]);
    expect(failing({}, { LANDQ_SCOPES: 'gone' })).toEqual(['test']);
  });

  test.each([
    [
      'turbo run test',
      { 'turbo.json': { tasks: { test: {} } } },
      'npx turbo run test --filter="$LANDQ_SCOPES"',
    ],
    ['nx affected -t test', { 'nx.json': {} }, 'npx nx run-many -t test -p "$LANDQ_SCOPES"'],
    ['turbo run test', { 'turbo.json': { tasks: { '//#test': {} } } }, undefined],
    ['turbo run test --filter=a', { 'turbo.json': { tasks: { test: {} } } }, undefined],
    ['npm test -ws -- --bail', {}, undefined],
    ['npm test -ws', { 'packages/a/package.json': { name: 'a', main: 'dist/index.js' } }, undefined],
  ])('with the script %j and %j runs %j for one scope', async (test, more, narrow) => {
    const { each, command } = (await written(workspace({ test }, more))).queue.build.jobs.test;
    expect(each ? /^then (.*)/m.exec(command)[1] : undefined).toBe(narrow);
  });

  test('has no scopes under a command that does not ask for them', async () => {
    const scopesWith = async (command) => (await written(workspace({}), command)).queue.scopes;
    expect([await scopesWith('mocha'), await scopesWith('./test "$LANDQ_SCOPES"')]).toEqual([
      'all',
      'workspaces',
    ]);
  });
});

test.each([
  [
    "a fixture's manifest is no package",
    {
      ...PNPM,
      'package.json': member('shop', 'mocha'),
      'test/fixture/package.json': member('x'),
      'other/package.json': '{ broken',
    },
    { test: 'pnpm test' },
  ],
  [
    'each kind of script is a job, unless another runs it',
    {
      ...NPM,
      'package.json': {
        scripts: {
          test: 'npm run lint && mocha',
          lint: 'eslint',
          typecheck: 'tsc',
          build: 'vite build',
          dev: 'vite',
        },
      },
    },
    { test: 'npm test', types: 'npm run typecheck', build: 'npm run build' },
  ],
  [
    'tests follow the build that makes the entry point',
    { ...NPM, 'package.json': { main: 'dist/index.js', scripts: { test: 'mocha', build: 'tsc' } } },
    { test: 'npm run build; npm test' },
  ],
  [
    'a script that watches is passed over',
    { ...NPM, 'package.json': { scripts: { test: 'jest --watch', 'test:ci': 'jest' } } },
    { test: 'npm run test:ci' },
  ],
  [
    "Cargo tests a root crate's members",
    { 'Cargo.toml': '[package]\n[workspace]', 'core/Cargo.toml': '[package]' },
    { test: 'cargo test --workspace' },
  ],
  [
    'every language is tested',
    {
      ...NPM,
      'package.json': member('shop', 'mocha'),
      'pyproject.toml': '',
      'tests/test_tax.py': '',
      'cli/go.mod': '',
    },
    { test: 'npm test', 'test-python': 'python3 -m pytest', 'test-cli': 'go test ./...' },
  ],
  [
    "a test's helper in Python is no Python project",
    { 'go.mod': '', 'test/server.py': '' },
    { test: 'go test ./...' },
  ],
  [
    'a project in a folder installs there',
    { 'web/package.json': member('web', 'mocha'), 'web/package-lock.json': '{}' },
    { 'test-web': 'npm ci; npm test' },
  ],
  [
    'a goal stands for the languages that it runs, and for no other',
    { 'Cargo.toml': '', 'go.mod': '', Makefile: 'test := 1\r\ncheck: unit\r\nunit:\r\n\t@cargo test\r\n' },
    { test: 'make check', 'test-go': 'go test ./...' },
  ],
])('%s', async (_, files, jobs) => {
  expect((await written(files)).summaries).toEqual(jobs);
});

test.each([
  [{ Gemfile: '', 'lib/shop.rb': '', 'spec/shop_spec.rb': '' }],
  [{ 'package.json': { scripts: { test: 'echo "Error: no test specified" && exit 1', lint: 'eslint' } } }],
  [{ 'package.json': { scripts: { test: 'echo ok' } }, 'pyproject.toml': '' }],
])('%j has no tests', async (files) => {
  expect((await planFor(filesWith(files), 'main')).hasTests).toBe(false);
});

test('a language whose tests are not known is named', async () => {
  const { plan } = await written({ 'go.mod': '', Gemfile: '' });
  expect(plan.leftOut).toEqual([
    { what: 'the Ruby project of Gemfile', why: 'no command that tests it was found' },
  ]);
});

test.each([
  [['package-lock.json'], 'npm', 'npm test'],
  [['pnpm-lock.yaml', 'pnpm-workspace.yaml'], 'pnpm', 'pnpm test'],
  [['yarn.lock'], 'yarn-classic', 'yarn test'],
  [['yarn.lock', '.yarnrc.yml'], 'yarn', 'yarn test'],
  [['bun.lock'], 'bun', 'bun run test'],
])('with %j, the install is the set-up %s', async (names, preset, command) => {
  const manifest = `\ufeff${JSON.stringify({ scripts: { test: 'mocha', postinstall: 'prisma generate' } })}`;
  const { plan, queue } = await written({
    'package.json': manifest,
    ...Object.fromEntries(names.map((name) => [name, ''])),
  });
  expect([plan.setup, queue.build]).toMatchObject([{ preset }, { command }]);
});

test('submodules and LFS files are downloaded', async () => {
  const { queue } = await written({
    'pytest.ini': '',
    '.gitmodules': '[submodule "cases"]\n\tpath = cases\n',
    'data/.gitattributes': '*.bin filter=lfs diff=lfs\n',
  });
  expect(queue.build).toMatchObject({ submodules: true, lfs: true });
});

test.each(['src/', ''])(
  'Python imports the checkout\'s "%sshop", although another copy is installed',
  async (root) => {
    const installed = mkdtempSync(join(tmpdir(), 'landq-installed-'));
    try {
      mkdirSync(join(installed, 'shop'));
      writeFileSync(join(installed, 'shop/__init__.py'), '');
      const { failing } = await written({
        Makefile: 'test:\n\tpython3 tests/test_shop.py\n',
        'tests/test_shop.py': 'import shop',
        [`${root}shop/__init__.py`]: '',
      });
      const env = { PYTHONPATH: installed };
      expect([failing({}, env), failing({ [`${root}shop/__init__.py`]: ')' }, env)]).toEqual([[], ['build']]);
    } finally {
      rmSync(installed, { recursive: true });
    }
  },
);

test("a script's own options are not given twice, and an edited script runs as it is", async () => {
  const { failing } = await written({
    ...NPM,
    'package.json': member('shop', 'vitest --run --typecheck'),
    'node_modules/.bin/vitest':
      '#!/bin/sh\nshift; case " $* " in *" --run "*) exit 1 ;; *junit*) exit 0 ;; esac; exit 1',
  });
  expect([failing(), failing({ 'package.json': member('shop', "sh -c 'test $# = 0' --") })]).toEqual([
    [],
    [],
  ]);
});
