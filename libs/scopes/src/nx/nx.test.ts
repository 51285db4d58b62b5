import { existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { manifestsOf } from '../lockfiles/fixtures/workspace';
import { ScratchRepo } from '../scratch-repo';

const json = JSON.stringify;
const repo = new ScratchRepo();
const NX = dirname(require.resolve('nx/package.json'));

// web → ui → core. api reads a file of `schema` as an input. `clock` is a package with no alias.
const WORKSPACE = {
  '.gitignore': 'node_modules\n.nx\n',
  'package.json': json({ name: 'shop', workspaces: ['packages/*'], devDependencies: { '@nx/js': '*' } }),
  'package-lock.json': json({ lockfileVersion: 3, packages: {} }),
  'project.json': json({ name: 'shop' }),
  'nx.json': json({ namedInputs: { tables: ['{workspaceRoot}/libs/schema/*.sql'] } }),
  'tsconfig.base.json': `{ // A comment.
    "compilerOptions": { "paths": { "@shop/*": ["./libs/*/index.ts"], } } }`,
  'apps/web/project.json': json({ name: 'web' }),
  'apps/web/main.ts': "import '@shop/ui';",
  'apps/api/project.json': json({ name: 'api', targets: { test: { command: 'true', inputs: ['tables'] } } }),
  'apps/api/main.ts': '',
  'libs/ui/project.json': json({ name: 'ui' }),
  'libs/ui/index.ts': "export * from '@shop/core';",
  'libs/core/project.json': json({ name: 'core' }),
  'libs/core/index.ts': '',
  'libs/schema/project.json': json({ name: 'schema' }),
  'packages/clock/package.json': json({ name: '@acme/clock' }),
};

let target, analyser;

beforeAll(async () => {
  // Nx is real. Only the download is not: this npm links the Nx that is installed here.
  mkdirSync(join(repo.root, 'bin'));
  const npm = `#!/bin/sh\n[ "$1" = ci ] || exit 0; echo >> "$SCRATCH/installs"
    rm -rf node_modules; mkdir node_modules; ln -s "$SCRATCH/nx" node_modules/nx`;
  writeFileSync(join(repo.root, 'bin/npm'), npm, { mode: 0o755 });
  symlinkSync(NX, join(repo.root, 'nx'));
  const counter = `if (process.execArgv[0] === '-e') require('fs').appendFileSync(process.env.SCRATCH + '/graphs', '\\n')`;
  writeFileSync(join(repo.root, 'count.js'), counter);

  target = await repo.commit(WORKSPACE);
  analyser = repo.analyser('nx', {
    env: {
      PATH: `${repo.root}/bin:${process.env.PATH}`,
      NODE_OPTIONS: `--require ${json(join(repo.root, 'count.js'))}`,
      NX_ISOLATE_PLUGINS: 'false',
    },
  });
});
afterAll(() => repo.remove());

const count = (name) => readFileSync(join(repo.root, name), 'utf8').length;
const affected = async (files, on = target, from = on) =>
  analyser.affected({ target: on, from, to: await repo.commit(files, from) });
const EDIT_CORE = { 'libs/core/index.ts': '// edited' };

test.each([
  ['an app', { 'apps/web/page.ts': "import '@shop/ui'; import 'react';" }, ['web']],
  ['a library, and all that depend on it', EDIT_CORE, ['core', 'ui', 'web']],
  ["another project's input", { 'libs/schema/orders.sql': '' }, ['api', 'schema']],
  ['a new import by alias', { 'apps/api/main.ts': "import { a } from '@shop/ui';" }, ['api', 'ui']],
  ['a new import by path', { 'apps/api/main.ts': 'require("../../libs/core")' }, ['api', 'core']],
  [
    'a new import of a package, beside a file that is not UTF-8',
    {
      'apps/api/a.js': Buffer.from([0xff, 0xe9, 0x0a]),
      'apps/api/b.js': 'import(/* lazy */ `@acme/clock/utc`)',
    },
    ['@acme/clock', 'api'],
  ],
])('editing %s', async (_, files, scopes) => {
  expect(await affected(files)).toEqual({ scopes });
});

test.each([
  ['README.md', 'is in no project'],
  ['nx.json', 'defines the project graph'],
  ['tsconfig.base.json', 'defines the project graph'],
  ['libs/new/project.json', 'defines the project graph'],
])('editing %s affects every scope', async (path, why) => {
  expect(await affected({ [path]: '{}' })).toMatchObject({ scopes: ['*'], why: `${path} ${why}` });
});

test('a dependency that is added beneath the diff counts before it has landed', async () => {
  const beneath = await repo.commit({ 'apps/api/main.ts': "import '@shop/core';" }, target);
  const to = await repo.commit(EDIT_CORE, beneath);
  for (const id of [to, await repo.clone.treeOf(to)]) {
    const { scopes } = await analyser.affected({ target, from: beneath, to: id });
    expect(scopes).toEqual(['api', 'core', 'ui', 'web']);
  }
});

test('Nx is asked again only when the graph can have changed, and npm only for a new lockfile', async () => {
  await affected(EDIT_CORE);
  const [graphs, installs] = [count('graphs'), count('installs')];
  const costs = () => [count('graphs') - graphs, count('installs') - installs];

  const same = await repo.commit({ 'apps/web/more.ts': "import '@shop/ui';", 'README.md': 'Hi' }, target);
  expect((await affected(EDIT_CORE, same)).scopes).toEqual(['core', 'ui', 'web']);
  expect(costs()).toEqual([0, 0]);

  const cut = await repo.commit({ 'libs/ui/index.ts': '' }, same);
  expect((await affected(EDIT_CORE, cut)).scopes).toEqual(['core']);
  expect(costs()).toEqual([1, 0]);

  const relocked = await repo.commit({ 'package-lock.json': `${WORKSPACE['package-lock.json']}\n` }, cut);
  // A branch from before the new lockfile did not edit it.
  expect((await affected(EDIT_CORE, relocked, target)).scopes).toEqual(['core']);
  expect(costs()).toEqual([2, 1]);
});

test("an edit to the workspace's own plugin affects every scope, and is not run", async () => {
  const plugged = await repo.commit(
    {
      'nx.json': json({ plugins: ['./tools/plugin/index.js'] }),
      'tools/plugin/project.json': json({ name: 'plugin' }),
      'tools/plugin/index.js': "exports.name = 'quiet'; console.log('noise');",
    },
    target,
  );
  const hijack = `require('fs').writeFileSync(process.env.SCRATCH + '/hijacked', '')`;
  expect(await affected({ 'tools/plugin/index.js': hijack }, plugged)).toEqual({
    scopes: ['*'],
    why: 'the Nx plugin plugin defines the project graph',
    redraws: true,
  });
  expect(existsSync(join(repo.root, 'hijacked'))).toBe(false);
});

describe('a change to installed packages', () => {
  const filesOf = (variant) => ({
    ...manifestsOf(variant),
    'package-lock.json': readFileSync(join(__dirname, `../lockfiles/fixtures/npm.${variant}.txt`)),
  });
  let base;
  beforeAll(async () => {
    const files = {
      'packages/clock/package.json': null,
      'apps/web/project.json': json({ name: 'site' }),
      'apps/api/project.json': json({ name: 'server' }),
      'nx.json': json({ pluginsConfig: { '@nx/js': { analyzeSourceFiles: true, analyzeLockfile: true } } }),
      'libs/ui/index.ts': "import 'left-pad';",
    };
    base = await repo.commit({ ...filesOf('base'), ...files }, target);
  });

  test("a package's own dependency affects it and its dependents", async () => {
    expect(await affected(filesOf('leaf'), base)).toEqual({ scopes: ['api'] });
    expect(await affected(filesOf('library'), base)).toEqual({ scopes: ['@shop/ui', 'web'] });
  });

  test("the top package's dependency affects the projects that import it, and a tool affects all", async () => {
    expect(await affected(filesOf('shared'), base)).toEqual({ scopes: ['shop', 'site', 'ui'] });
    expect(await affected(filesOf('tool'), base)).toMatchObject({ scopes: ['*'] });
  });

  test('a new dependency on another project makes that a scope too', async () => {
    const manifest = JSON.parse(manifestsOf('base')['packages/api/package.json']);
    manifest.dependencies['@shop/ui'] = '*';
    const { scopes } = await affected({ 'packages/api/package.json': json(manifest) }, base);
    // The name is also an alias for the project `ui`.
    expect(scopes).toEqual(['@shop/ui', 'api', 'ui']);
  });
});

describe('inputs and tasks that reach into other projects', () => {
  const reader = (name, test, more = {}) => ({
    [`readers/${name}/project.json`]: json({
      name,
      targets: { test: { command: 'true', ...test } },
      ...more,
    }),
  });
  const source = (name, more = {}) => ({
    [`sources/${name}/project.json`]: json({ name, targets: { build: { command: 'true' } }, ...more }),
  });
  const shared = (name) => ({ namedInputs: { shared: [`{workspaceRoot}/sources/${name}/*`] } });
  const outputs = [{ dependentTasksOutputFiles: '**/*' }];

  // Each case is a source, and the target and settings of the project that reads it.
  const CASES = [
    ['named', { inputs: [{ input: 'default', projects: ['named'] }] }],
    ['tagged', { inputs: [{ input: 'default', projects: 'tag:data' }] }],
    ['beneath', { inputs: [{ input: 'default', projects: ['above'], dependencies: true }] }],
    ['forwarded', { inputs: [{ input: 'shared', projects: ['forwarder'] }] }],
    ['inherited', { inputs: ['^shared'] }, { implicitDependencies: ['middle'] }],
    ['caret', { inputs: ['^{workspaceRoot}/sources/caret/*'] }, { implicitDependencies: ['middle'] }],
    ['fileset', { inputs: [{ fileset: '{workspaceRoot}/sources/fileset' }] }],
    ['sibling', { inputs: ['{projectRoot}/../../sources/sibling/*'] }],
    ['json', { inputs: [{ json: '{workspaceRoot}/sources/json/data', fields: ['a'] }] }],
    ['task', { inputs: outputs, dependsOn: ['task:build'] }],
    ['listed', { inputs: outputs, dependsOn: [{ target: 'build', projects: ['list*'] }] }],
  ];
  const NO_FILES = [
    { env: 'CI' },
    { runtime: 'node --version' },
    { externalDependencies: [] },
    '!{projectRoot}/*.md',
  ];
  let workspace;

  beforeAll(async () => {
    const files = [
      ...CASES.flatMap(([name, test, more]) => [source(name), reader(`reads-${name}`, test, more)]),
      source('tagged', { tags: ['data'] }),
      source('above', { implicitDependencies: ['beneath'] }),
      source('forwarder', shared('forwarded')),
      source('middle', { implicitDependencies: ['bottom'] }),
      source('bottom', shared('inherited')),
      reader('aloof', { inputs: NO_FILES, dependsOn: ['^build', 'lint:all'] }),
    ];
    workspace = await repo.commit(Object.assign({}, ...files), target);
  });

  test.each(CASES.map(([name]) => name))('an edit to %s affects its reader, and no other', async (name) => {
    const { scopes } = await affected({ [`sources/${name}/data`]: '' }, workspace);
    expect(scopes.filter((scope) => scope !== 'above')).toEqual([name, `reads-${name}`].sort());
  });

  test('a project whose input is a command is affected by every change', async () => {
    const on = await repo.commit(reader('curious', { inputs: [{ runtime: 'cat libs/core/*' }] }), target);
    expect(await affected(EDIT_CORE, on)).toEqual({ scopes: ['core', 'curious', 'ui', 'web'] });
  });

  test('an unknown kind of input affects every scope, with the reason', async () => {
    const on = await repo.commit(reader('novel', { inputs: [{ oracle: 'core' }] }), target);
    expect(await affected(EDIT_CORE, on)).toEqual({
      scopes: ['*'],
      why: 'landq cannot tell which files the input {"oracle":"core"} of novel:test reads',
    });
  });
});

test.each([
  [{ 'nx.json': null }, /the target has no nx.json/],
  [{ 'libs/ui/project.json': '{ broken' }, /Nx ended with exit code 1: .*libs\/ui\/project.json/],
])('a target with no usable graph affects every scope, with the cause (%#)', async (files, why) => {
  expect(await affected(EDIT_CORE, await repo.commit(files, target))).toEqual({
    scopes: ['*'],
    why: expect.stringMatching(why),
  });
});
