import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { manifestsOf, PNPM_WORKSPACE } from '../lockfiles/fixtures/workspace';
import { ScratchRepo } from '../scratch-repo';

const json = JSON.stringify;
const repo = new ScratchRepo();
const analyser = repo.analyser('workspaces');
let start;
beforeAll(async () => (start = await repo.commit({ README: '' })));
afterAll(() => repo.remove());

const fixture = (name) => readFileSync(join(__dirname, `../lockfiles/fixtures/${name}.txt`), 'utf8');
const manifest = (name, more = {}) => ({ [`packages/${name}/package.json`]: json({ name, ...more }) });
const top = (more = {}) => ({ 'package.json': json({ name: 'shop', workspaces: ['packages/*'], ...more }) });
const SHOP = { ...top(), ...manifest('api'), ...manifest('ui'), ...manifest('web') };

/** The scopes of an edit to a repository with these files, or the reason why it affects them all. */
async function scopesOf(files, edit = { 'packages/ui/src/index.js': 'edited' }) {
  const from = await repo.commit({ ...SHOP, ...files }, start);
  const { scopes, why } = await analyser.affected({ target: from, from, to: await repo.commit(edit, from) });
  return why ?? scopes.join();
}

describe('imports', () => {
  test.each([
    ['a.js', "import { b } from '../ui/src/index.js';"],
    ['src/a.ts', "export * from '../../ui';"],
    ['a.cjs', "const b = require('ui/button');"],
    ['a.tsx', "const b = <p>it's {lazy(() => import('ui'))}</p>;"],
    ['a.ts', "type B = import('ui').B; const c = <B>d;"],
    ['a.cts', "import b = require('ui');"],
    ['a.js', 'await import(`../${name}/index.js`);'],
    ['a.js', "jest.requireActual('ui');"],
    ['a.js', "readFileSync(new URL('../ui/src/index.js', import.meta.url));"],
    ['a.js', "readFileSync(path.join(__dirname, '..', 'ui', 'data.json'));"],
    ['a.js', "export default { content: ['../*/src/**'] };"],
    ['a.js', "/** @type {import('ui').B} */"],
    ['a.ts', '/// <reference path="../ui/types.d.ts" />'],
    ['a.js', "import b from 'ui'; this is ( no program"],
    ['a.vue', "<script>import b from 'ui';</script>"],
    ['a.scss', "@use 'ui/theme';"],
  ])('%s with %s depends on that package', async (file, text) => {
    expect(await scopesOf({ [`packages/web/${file}`]: text })).toBe('ui,web');
  });

  test('text that only looks like an import is none', async () => {
    const text = `// import a from 'ui'\nconst b = "require('ui')", c = 'ui'; import './ui'; import 'ui-kit'; Promise.resolve('ui');`;
    expect(await scopesOf({ 'packages/web/a.js': text })).toBe('ui');
  });

  test("they are followed through files in no package, and from the top's settings", async () => {
    const shared = { 'shared/index.ts': "import './b.js';", 'shared/b.ts': "import '../packages/ui';" };
    expect(await scopesOf(shared)).toBe('ui');
    expect(await scopesOf({ ...shared, 'packages/web/a.js': "import '../../shared';" })).toBe('ui,web');
    expect(await scopesOf({ 'eslint.config.js': "import './packages/ui/rules.js';" })).toBe('api,ui,web');
  });

  test('a new import is a scope of its change, and a removed one stops counting', async () => {
    const importing = { 'packages/web/a.js': "import 'ui';" };
    expect(await scopesOf({}, importing)).toBe('ui,web');
    expect(await scopesOf(importing)).toBe('ui,web');
    expect(await scopesOf({})).toBe('ui');
  });

  test("a manifest's scripts, aliases and overrides count", async () => {
    expect(await scopesOf(manifest('web', { scripts: { test: 'node ../ui/run.js' } }))).toBe('ui,web');
    expect(await scopesOf(manifest('web', { imports: { '#b': { node: 'ui/b' } } }))).toBe('ui,web');
    expect(await scopesOf(manifest('web', { dependencies: { b: 'workspace:packages/ui' } }))).toBe('ui,web');
    expect(await scopesOf(top({ resolutions: { 'kit/ui': 'workspace:*' } }))).toBe('api,ui,web');
  });

  test('a package that uses a hoisted one without listing it is affected by its upgrade', async () => {
    const files = (variant) => ({ ...manifestsOf(variant), 'package-lock.json': fixture(`npm.${variant}`) });
    const borrower = { 'packages/web/a.js': "require('debug/src/node');" };
    expect(await scopesOf({ ...files('base'), ...borrower }, files('leaf'))).toBe('api,web');
  });
});

describe('tsconfig', () => {
  const paths = (target, more = {}) => json({ compilerOptions: { paths: { '~/*': [target] }, ...more } });
  const user = { 'packages/web/src/a.ts': "import '~/button';" };
  const own = (settings) => ({ 'packages/web/tsconfig.json': json(settings) });

  test('paths count for the packages that use them, wherever they are defined', async () => {
    expect(await scopesOf({ ...user, 'tsconfig.json': paths('./packages/ui/src/*') })).toBe('ui,web');
    expect(await scopesOf({ ...user, 'packages/web/tsconfig.app.json': paths('../ui/*') })).toBe('ui,web');
    expect(await scopesOf({ ...user, 'packages/web/tsconfig.json': paths('./src/*') })).toBe('ui');
    const base = { 'packages/api/base.json': paths('ui/*', { baseUrl: '..' }) };
    expect(await scopesOf({ ...user, ...base, ...own({ extends: ['api/base'] }) })).toBe('ui,web');
  });

  test.each([{ references: [{ path: '../ui' }] }, { include: ['../ui/src/**/*'] }])(
    '%j is a dependency',
    async (settings) => expect(await scopesOf(own(settings))).toBe('ui,web'),
  );

  test("the top's lists count only for a package that inherits them", async () => {
    const all = {
      'tsconfig.json': json({ include: ['packages/*/src'], references: [{ path: 'packages/ui' }] }),
    };
    expect(await scopesOf({ ...all, ...own({ extends: '../../tsconfig.json', include: ['src'] }) })).toBe(
      'ui',
    );
    expect(await scopesOf({ ...all, ...own({ extends: '../../tsconfig.json' }) })).toBe('ui,web');
  });

  test('one that cannot be resolved affects every scope, unless it is generated or installed', async () => {
    expect(await scopesOf({ 'packages/web/tsconfig.json': '{' })).toMatch(/tsconfig.json cannot be read/);
    expect(await scopesOf(own({ extends: 'api/gone' }))).toMatch(/extends api\/gone/);
    expect(await scopesOf(own({ extends: ['./.nuxt/tsconfig.json', '@tsconfig/node20'] }))).toBe('ui');
    expect(await scopesOf({ 'packages/web/fixtures/tsconfig.json': '{' })).toBe('ui,web');
  });
});

describe('packages', () => {
  const dependencies = { ui: 'workspace:*' };

  test('Yarn has workspaces inside a workspace, and npm has not', async () => {
    const nested = {
      ...manifest('web', { workspaces: ['plugins/*'] }),
      'packages/web/plugins/cart/package.json': json({ name: 'cart', dependencies }),
    };
    expect(await scopesOf({ ...nested, 'yarn.lock': fixture('yarn4.base') })).toBe('cart,ui');
    const edit = { 'packages/web/plugins/cart/a': '' };
    expect(await scopesOf({ ...nested, 'package-lock.json': '{}' }, edit)).toBe('web');
  });

  test.each([
    ['package.yaml', 'name: cart\ndependencies:\n  ui: workspace:*\n'],
    ['package.json5', "{ name: 'cart', dependencies: { ui: 'workspace:*' } }"],
  ])('pnpm reads %s', async (file, text) => {
    expect(await scopesOf({ ...PNPM_WORKSPACE, [`packages/cart/${file}`]: text })).toBe('cart,ui');
  });
});

describe('lockfiles', () => {
  // Yarn wrote this with `resolutions: { ms: ^2.1.1 }`. `api` lists that range, `ui` has `debug`, and `web` has `ms: "catalog:"`.
  const lock = fixture('yarn4.redirected');
  const yarn = (text, more = {}) => ({
    ...top({ resolutions: { ms: '^2.1.1' } }),
    ...manifest('ui', { workspaces: ['sub/*'] }),
    'packages/ui/sub/x/package.json': json({ name: 'x' }),
    'yarn.lock': text,
    ...more,
  });
  const upgraded = (text, version = '2.1.3') => ({ 'yarn.lock': text.replaceAll(version, '9.9.9') });

  test("Yarn's resolutions are followed, also where the range that they replace is locked too", async () => {
    expect(await scopesOf(yarn(lock), upgraded(lock))).toContain('api,ui');
    const both = `${lock}\n"ms@npm:2.1.2":\n  version: 2.1.2\n  resolution: "ms@npm:2.1.2"\n`;
    expect(await scopesOf(yarn(both), upgraded(both))).toContain('api,ui');
  });

  test("Yarn's catalogs are followed", async () => {
    expect(await scopesOf(yarn(lock), upgraded(lock))).toBe('api,ui,web');
    expect(await scopesOf(yarn(lock), upgraded(lock, '7.0.0'))).toBe('x');
  });

  test("Yarn's patches and package extensions are followed", async () => {
    expect(await scopesOf(yarn(lock), { 'yarn.lock': lock.replace('hash=', 'hash=0') })).toBe('api');
    const settings = "packageExtensions:\n  'debug@*':\n    dependencies:\n      path-parse: ^1.0.7\n";
    const edit = { 'yarn.lock': lock.replace('version: 1.0.7', 'version: 1.0.8') };
    expect(await scopesOf(yarn(lock, { '.yarnrc.yml': settings }), edit)).toBe('api,ui');
  });

  test('a dependency that has no entry affects every scope', async () => {
    const broken = lock.replace('"debug@npm:4.3.4":', '"other@npm:4.3.4":');
    expect(await scopesOf(yarn(broken), upgraded(broken))).toMatch(/no entry for debug/);
    const files = (text) => ({ ...manifestsOf('base'), ...PNPM_WORKSPACE, 'pnpm-lock.yaml': text });
    const text = fixture('pnpm.base');
    expect(await scopesOf(files(text), files(text.replace('ms: 2.1.2', 'ms: 2.1.9')))).toMatch(
      /no entry for ms@2.1.9/,
    );
  });

  test("the first of pnpm's two documents holds its settings", async () => {
    const files = (variant, version) => ({
      ...manifestsOf(variant),
      ...PNPM_WORKSPACE,
      'pnpm-lock.yaml': `---\nlockfileVersion: '9.0'\nimporters:\n  .:\n    packageManagerDependencies:\n      pnpm: { specifier: ${version}, version: ${version} }\n\n---\n${fixture(`pnpm.${variant}`)}`,
    });
    expect(await scopesOf(files('base', '12.0.0'), files('leaf', '12.0.0'))).toBe('api');
    expect(await scopesOf(files('base', '12.0.0'), files('base', '12.1.0'))).toMatch(/settings changed/);
  });
});

describe('Turborepo', () => {
  const turbo = (settings, folder = '') => ({ [`${folder}turbo.json`]: json(settings) });
  const webTask = (task) => turbo({ tasks: { 'web#test': task } });
  const file = '$TURBO_ROOT$/packages/ui/src/index.js';

  test('every package reads global.inputs', async () => {
    expect(await scopesOf(turbo({ global: { inputs: ['packages/ui/src/*.js'] } }))).toBe('api,ui,web');
  });

  test('a package reads the settings that it extends, and their inputs', async () => {
    const files = {
      ...turbo({ extends: ['//', 'api'] }, 'packages/web/'),
      ...turbo({ extends: ['//'], tasks: { test: { inputs: ['$TURBO_EXTENDS$', file] } } }, 'packages/api/'),
    };
    expect(await scopesOf(files)).toBe('api,ui,web');
    expect(await scopesOf(files, turbo({ extends: ['//'] }, 'packages/api/'))).toBe('api,web');
  });

  test('inputs may be objects', async () => {
    expect(await scopesOf(webTask({ inputs: [{ mode: 'jit', globs: ['src/**'] }] }))).toBe('ui');
    expect(await scopesOf(webTask({ inputs: [{ mode: 'jit', globs: [file] }] }))).toBe('ui,web');
  });

  test("tasks that run alongside, and those that the top's tasks need, are dependencies", async () => {
    expect(await scopesOf(webTask({ with: ['ui#dev'] }))).toBe('ui,web');
    const tasks = { 'web#test': { dependsOn: ['//#a'] }, '//#a': { inputs: ['a'], dependsOn: ['ui#build'] } };
    expect(await scopesOf(turbo({ tasks }))).toBe('ui,web');
  });

  test('what landq does not know affects every scope', async () => {
    expect(await scopesOf(webTask({ inputs: ['$TURBO_NEW$/a'] }))).toMatch(/\$TURBO_NEW\$/);
    expect(await scopesOf(webTask({ inputs: [{ mode: 'new' }] }))).toMatch(/turbo.json cannot be read/);
    expect(await scopesOf(turbo({ extends: ['//', 'gone'] }, 'packages/web/'))).toMatch(/extends gone/);
  });
});

test('a change to a package and an ignored file affects that package and its dependents', async () => {
  const from = await repo.commit({ ...SHOP, ...manifest('web', { dependencies: { ui: '*' } }) }, start);
  const to = await repo.commit({ 'packages/ui/a': '', '.changeset/a.md': '' }, from);
  const ignoring = repo.analyser('workspaces', { ignore: ['.changeset/*.md'] });
  expect(await ignoring.affected({ target: from, from, to })).toEqual({ scopes: ['ui', 'web'] });
});
