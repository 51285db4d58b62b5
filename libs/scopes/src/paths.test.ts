import { ScratchRepo } from './scratch-repo';

const repo = new ScratchRepo();
const paths = { web: ['apps/web/**', 'libs/ui/**', '!**/*.sql'], api: ['apps/api/**'], ui: ['libs/ui/**'] };
let target;

beforeAll(async () => (target = await repo.commit({ 'apps/web/a.ts': 'a', 'apps/api/b.ts': 'b' })));
afterAll(() => repo.remove());

const affected = async (settings, files) =>
  repo.analyser(settings).affected({ target, from: target, to: await repo.commit(files, target) });

test('with `all`, any difference affects every scope, and equal trees none', async () => {
  expect(await affected('all', { 'apps/web/a.ts': 'new' })).toEqual({ scopes: ['*'] });
  expect(await affected('all', {})).toEqual({ scopes: [] });
});

test.each([
  ['nothing', {}, []],
  ['a file of one scope', { 'apps/web/a.ts': 'new' }, ['web']],
  ['a file of two scopes', { 'libs/ui/c.ts': 'c' }, ['ui', 'web']],
  ['a hidden file with an odd name', { 'apps/api/.dé "jà".ts': 'c' }, ['api']],
  ['both sides of a rename', { 'apps/web/a.ts': null, 'apps/api/a.ts': 'a' }, ['api', 'web']],
  ['a file that one scope excludes', { 'libs/ui/seed.sql': 'c' }, ['ui']],
])('editing %s', async (_, files, scopes) => {
  expect(await affected({ paths }, files)).toEqual({ scopes });
});

test('an unmapped path affects every scope, and is named', async () => {
  expect(await affected({ paths }, { 'apps/web/a.ts': 'new', Makefile: 'all:' })).toEqual({
    scopes: ['*'],
    why: 'Makefile is in no scope',
  });
});

test('either side may be a tree', async () => {
  const to = await repo.clone.treeOf(await repo.commit({ 'apps/api/b.ts': 'new' }, target));
  const analyser = repo.analyser({ paths });
  expect(await analyser.affected({ target, from: target, to })).toEqual({ scopes: ['api'] });
  expect(await analyser.affected({ target, from: await repo.clone.treeOf(target), to: target })).toEqual({
    scopes: [],
  });
});

test('an object that the clone lacks affects every scope, with the cause', async () => {
  expect(await repo.analyser({ paths }).affected({ target, from: target, to: '1'.repeat(40) })).toEqual({
    scopes: ['*'],
    why: expect.stringMatching(/^the scope analysis failed: git diff-tree failed: .*1{40}/),
  });
});

test.each([
  [{ 'a,b': ['x'] }, 'the scope name "a,b" has a comma'],
  [{ ['a'.repeat(201)]: ['x'] }, 'is over 200 characters'],
  [{ web: [''] }, 'web has an empty pattern'],
])('unusable settings are refused at once (%#)', (paths, message) => {
  expect(() => repo.analyser({ paths })).toThrow(message);
});
