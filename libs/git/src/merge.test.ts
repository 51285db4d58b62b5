import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, readFile, rm, symlink, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { TestRepo } from '@landq/testing';
import { applyChange, Clone, Remote } from './index';

const ident = { name: 'Tester', email: 'tester@example.com', date: '1700000000 +0000' };
const original = { ...process.env };
let folder, repo, clone;

beforeEach(async () => {
  folder = await mkdtemp(join(tmpdir(), 'landq-git-'));
  repo = await TestRepo.create(folder);
  clone = new Clone(join(folder, 'clone.git'));
});
afterEach(async () => {
  process.env = { ...original };
  await rm(folder, { recursive: true });
});

const each = (paths, text) => Object.fromEntries(paths.map((path) => [path, text]));
const fetch = (...shas) =>
  new Remote(repo.remote, clone, { timeoutMs: 60_000 }).fetch(shas.map((sha) => ({ sha })));
const apply = (onto, sha, more = {}) =>
  applyChange(clone, onto, {
    ...{ sha, strategy: 'squash', absorbed: [], message: 'change', author: ident, committer: ident },
    ...more,
  });
const read = ({ commit }, path) => clone.git(['cat-file', 'blob', `${commit}:${path}`]);

/** Commits `base` to the target, and returns a commit of each side on top of it. */
async function fork(base, ours, theirs) {
  await repo.commit('main', base);
  const shas = [await repo.commit('ours', ours), await repo.commit('theirs', theirs)];
  await fetch(...shas);
  return shas;
}

test('a union merge follows nested files and macros, in folders with any name', async () => {
  const paths = ['NEWS', 'dócs\n/deep/NEWS', 'lists/a.txt'];
  const attributes = {
    '.gitattributes': '[attr]log merge=union\n/NEWS log\n',
    'dócs\n/.gitattributes': 'deep/NEWS log\n',
    'lists/.gitattributes': '*.txt merge=union\n',
  };
  const sides = await fork(
    { ...attributes, ...each(paths, '1\n') },
    each(paths, '1\na\n'),
    each(paths, '1\nb\n'),
  );

  const made = await apply(...sides);
  for (const path of paths) expect(await read(made, path)).toBe('1\na\nb');
});

test('`binary` and `-merge` make a conflict of edits that would merge as text', async () => {
  const paths = ['a.bin', 'lock', 'plain', 'téxt/a.bin', 'téxt/lock'];
  const attributes = {
    '.gitattributes': '*.bin binary\nlock -merge\n',
    'téxt/.gitattributes': '*.bin merge\n',
  };
  const sides = await fork(
    { ...attributes, ...each(paths, '1\n2\n3\n') },
    each(paths, 'a\n2\n3\n'),
    each(paths, '1\n2\nb\n'),
  );
  expect(await apply(...sides)).toEqual({ conflicts: ['a.bin', 'lock', 'téxt/lock'] });
});

test("the attributes are those of what the change is applied on, and not the change's own", async () => {
  const union = { '.gitattributes': 'NEWS merge=union\n' };
  const [plain, withUnion] = await fork({ NEWS: '1\n' }, { NEWS: '1\na\n' }, { NEWS: '1\nb\n', ...union });

  expect(await apply(plain, withUnion)).toEqual({ conflicts: ['NEWS'] });
  expect(await read(await apply(withUnion, plain), 'NEWS')).toBe('1\nb\na');
});

test('a rebase reads the attributes that its earlier commits added', async () => {
  const [onto, first] = await fork(
    { NEWS: '1\n' },
    { NEWS: '1\na\n' },
    { '.gitattributes': 'NEWS merge=union\n' },
  );
  const sha = await repo.commit('theirs', { NEWS: '1\nb\n' });
  await fetch(sha);

  const replay = { commits: [first, sha], hasMerges: false };
  expect(await read(await apply(onto, sha, { strategy: 'rebase', replay }), 'NEWS')).toBe('1\na\nb');
});

test('a .gitattributes that is a symbolic link is ignored, as it is in a work tree', async () => {
  await symlink('* merge=union', join(repo.work, '.gitattributes'));
  const sides = await fork({ NEWS: '1\n' }, { NEWS: '1\na\n' }, { NEWS: '1\nb\n' });
  expect(await apply(...sides)).toEqual({ conflicts: ['NEWS'] });
});

test("the host's drivers, filters, attributes and merge settings play no part", async () => {
  const text = 'one\ntwo\nthree\nfour\nfive\n';
  const sides = await fork(
    { '.gitattributes': 'driven merge=mine filter=mine\n', driven: text, plain: text, old: `old\n${text}` },
    { driven: `a\n${text}`, plain: `a\n${text}`, old: null, new: `old\n${text}` },
    { driven: `${text}b\n`, plain: `${text}b\n`, old: `old\n${text}b\n` },
  );
  const run = `touch ${folder}/ran`;
  await mkdir(join(folder, 'git'));
  await writeFile(join(folder, 'git/attributes'), '* -merge\n');
  await writeFile(
    join(folder, 'git/config'),
    `[merge]\ndefault=mine\nrenormalize=true\n[merge "mine"]\ndriver=${run}\n[filter "mine"]\nclean=${run}\nsmudge=${run}\n`,
  );
  Object.assign(process.env, {
    XDG_CONFIG_HOME: folder,
    GIT_CONFIG_COUNT: '1',
    GIT_CONFIG_KEY_0: 'merge.renames',
    GIT_CONFIG_VALUE_0: 'false',
    GIT_CONFIG_PARAMETERS: `'merge.mine.driver=${run}'`,
  });

  const made = await apply(...sides);
  expect([await read(made, 'driven'), await read(made, 'plain')]).toEqual([`a\n${text}b`, `a\n${text}b`]);
  expect(await read(made, 'new')).toBe(`old\n${text}b`);
  expect(existsSync(join(folder, 'ran'))).toBe(false);
});

test('clean merges with no attributes start one git process each, and one more in all', async () => {
  const sides = await fork(
    { 'a/b': '1\n2\n3\n4\n5\n' },
    { 'a/b': 'x\n2\n3\n4\n5\n' },
    { 'a/b': '1\n2\ny\n4\n5\n' },
  );
  const third = await repo.commit('third', { 'a/b': '1\n2\n3\n4\nz\n' });
  await fetch(third);
  process.env.GIT_TRACE = join(folder, 'trace');

  const made = await apply((await apply(...sides)).commit, third);
  expect((await readFile(join(folder, 'trace'), 'utf8')).match(/built-in: git/g)).toHaveLength(3);
  expect(await read(made, 'a/b')).toBe('x\n2\ny\n4\nz');
});
