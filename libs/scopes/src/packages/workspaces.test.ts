import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { MANAGERS, manifestsOf, PNPM_WORKSPACE } from '../lockfiles/fixtures/workspace';
import { ScratchRepo } from '../scratch-repo';

const json = JSON.stringify;
const repo = new ScratchRepo();
const analyser = repo.analyser('workspaces');
let start;
beforeAll(async () => (start = await repo.commit({ README: '' })));
afterAll(() => repo.remove());

const affected = async (files, from, target = from) =>
  analyser.affected({ target, from, to: await repo.commit(files, from) });

describe.each(Object.entries(MANAGERS))('a lockfile that %s wrote', (name, { lockfile, link }) => {
  const lockOf = (variant) =>
    readFileSync(join(__dirname, `../lockfiles/fixtures/${name}.${variant}.txt`), 'utf8');
  const filesOf = (variant) => ({ ...manifestsOf(variant, link), [lockfile]: lockOf(variant) });
  let base;
  beforeAll(
    async () =>
      (base = await repo.commit({ ...filesOf('base'), ...(name === 'pnpm' && PNPM_WORKSPACE) }, start)),
  );

  test('an upgrade affects the package that has it and its dependents, wherever copies move', async () => {
    expect(await affected(filesOf('leaf'), base)).toEqual({ scopes: ['api'] });
    expect(await affected(filesOf('library'), base)).toEqual({ scopes: ['@shop/ui', 'web'] });
    expect(await affected(filesOf('hoisted'), base)).toEqual({ scopes: ['web'] });
  });

  test('so does a change deep in the lockfile alone, in a file with Windows line endings too', async () => {
    const text = lockOf('base');
    const at = text.search(/is-number@(npm:)?\^?6|node_modules\/is-number/);
    const edited = text.slice(0, at) + text.slice(at).replace(/sha512-.|checksum: \w+\/./, '$&0');
    for (const content of [edited, edited.replaceAll('\n', '\r\n')])
      expect(await affected({ [lockfile]: content }, base)).toEqual({ scopes: ['@shop/ui', 'web'] });
  });

  test("the top package's dependencies, and a file that cannot be read, affect every scope", async () => {
    const everything = (why) => ({ scopes: ['*'], why: expect.stringContaining(why) });
    expect(await affected({ [lockfile]: lockOf('tool') }, base)).toEqual(everything(lockfile));
    expect(await affected({ [lockfile]: `${lockOf('base')}\n: {[ "\n` }, base)).toEqual(
      everything('cannot be read'),
    );
    expect(await affected({ [lockfile]: null }, base)).toEqual(everything('added or removed'));
  });
});

describe('the graph', () => {
  const api = (more) => ({ 'packages/api/package.json': json({ name: 'api', ...more }) });
  let base;
  beforeAll(async () => (base = await repo.commit(manifestsOf('base'), start)));

  test('a file affects its package and the dependents, and a file in no package affects everything', async () => {
    expect(await affected({ 'packages/ui/button.js': '' }, base)).toEqual({ scopes: ['@shop/ui', 'web'] });
    expect(await affected({ 'tsconfig.json': '' }, base)).toEqual({
      scopes: ['*'],
      why: 'tsconfig.json is in no package',
    });
  });

  test.each([{ '@shop/ui': '*' }, { widgets: 'workspace:@shop/ui@*' }, { widgets: 'file:../ui' }])(
    'a new dependency %j is a scope of the change, and counts for changes that were branched before it',
    async (dependencies) => {
      expect(await affected(api({ dependencies }), base)).toEqual({ scopes: ['@shop/ui', 'api'] });
      const target = await repo.commit(api({ dependencies }), base);
      expect((await affected({ 'packages/ui/a': '' }, base, target)).scopes).toEqual([
        '@shop/ui',
        'api',
        'web',
      ]);
    },
  );

  test('a new, renamed or unreadable package affects everything', async () => {
    expect(await affected({ 'packages/new/package.json': '{}' }, base)).toMatchObject({
      scopes: ['*'],
      redraws: true,
    });
    expect(await affected(api({ name: 'server' }), base)).toMatchObject({ scopes: ['*'], redraws: true });
    expect((await affected({ 'packages/api/package.json': '{,}' }, base)).why).toMatch(
      /api\/package.json cannot be read/,
    );
  });

  test("Turborepo's inputs, global files and tasks of other packages are followed", async () => {
    const scopesWith = async (turbo, path) =>
      (
        await affected(
          { [path]: '' },
          await repo.commit({ 'turbo.json': `// A comment\n${json(turbo)}` }, base),
        )
      ).scopes;
    expect(await scopesWith({ tasks: { test: { dependsOn: ['^build'] } } }, 'packages/api/a')).toEqual([
      'api',
    ]);
    expect(
      await scopesWith({ tasks: { 'web#test': { dependsOn: ['api#build'] } } }, 'packages/api/a'),
    ).toEqual(['api', 'web']);
    for (const input of ['../api/schema.json', '$TURBO_ROOT$/packages/api/*.json'])
      expect(
        await scopesWith({ tasks: { 'web#test': { inputs: [input] } } }, 'packages/api/schema.json'),
      ).toEqual(['api', 'web']);
    expect(await scopesWith({ globalDependencies: ['packages/api/env'] }, 'packages/api/env')).toHaveLength(
      3,
    );
    expect(
      await scopesWith({ tasks: { test: { dependsOn: ['//#codegen'] } } }, 'packages/api/a'),
    ).toHaveLength(3);
  });
});
