import { ScratchRepo } from './scratch-repo';
import { wideCommitsIn } from './wide-commits';

const repo = new ScratchRepo();
let tip;
beforeAll(async () => {
  const history = [
    {
      'package.json': '{ "workspaces": ["libs/*"] }',
      'libs/a/package.json': '{}',
      'libs/b/package.json': '{}',
    },
    { 'libs/b/x': '', '.changeset/one.md': '' },
    { 'libs/b/x': null, 'libs/b/package.json': null },
    {},
    { 'libs/a/x': '', 'nx.json': '{}' },
  ];
  for (const files of history) tip = await repo.commit(files, tip);
});
afterAll(() => repo.remove());

test.each(['workspaces', 'nx'])(
  'under %s, each commit is judged by the packages of its time',
  async (scopes) => {
    expect(await wideCommitsIn(repo.clone, { scopes }, tip, 200)).toEqual([
      ['nx.json'],
      [],
      ['libs/b/package.json', 'libs/b/x'],
      ['.changeset/one.md'],
    ]);
  },
);

test('only the latest commits are read, and ignored files cause nothing', async () => {
  const settings = { scopes: { paths: { a: ['libs/a/**'] } }, ignore: ['*.json', '**/x', '!libs/b/x'] };
  expect(await wideCommitsIn(repo.clone, settings, tip, 3)).toEqual([
    [],
    [],
    ['libs/b/package.json', 'libs/b/x'],
  ]);
});
