import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { TestRepo } from '@landq/testing';
import { applyChange, Clone, commitsBetween, commitsOfEach, Remote, writeCommit } from './index';

const ident = { name: 'Zoë Tester', email: 'zoe@example.com', date: '1700000000 +0130' };
let folder, repo, start, clone, remote;

beforeEach(async () => {
  folder = await mkdtemp(join(tmpdir(), 'landq-git-'));
  repo = await TestRepo.create(folder);
  start = await repo.tip();
  [clone, remote] = open('clone.git');
});
afterEach(() => rm(folder, { recursive: true }));

function open(name) {
  const opened = new Clone(join(folder, name));
  return [opened, new Remote(repo.remote, opened, { timeoutMs: 60_000 })];
}
const fetch = (from, ...shas) => from.fetch(shas.map((sha) => ({ sha })));

test('a commit is identical to the one that git would write', async () => {
  await fetch(remote, start);
  const [tree, message] = [await clone.treeOf(start), 'Größe 🚂\n\nBody\n'];
  const env = Object.fromEntries(
    ['AUTHOR', 'COMMITTER'].flatMap((role) =>
      Object.entries(ident).map(([key, value]) => [`GIT_${role}_${key.toUpperCase()}`, value]),
    ),
  );

  const own = await writeCommit(clone, { tree, parents: [start], message, author: ident, committer: ident });
  expect(await clone.git(['cat-file', '-t', own])).toBe('commit');
  expect(own).toBe(
    await clone.git(['commit-tree', '--no-gpg-sign', '-p', start, tree], { input: message, env }),
  );
});

test('a broken name or date still makes a valid commit', async () => {
  await fetch(remote, start);
  const author = { name: '...', email: 'a>b\nparent x', date: '' };
  const spec = {
    tree: await clone.treeOf(start),
    parents: [start, start],
    message: '',
    author,
    committer: { ...ident, name: 'A <B>' },
  };

  const commit = await writeCommit(clone, spec);
  expect(await clone.git(['show', '-s', '--format=%an|%at|%cn|%P', commit])).toBe(
    `unknown|1700000000|A B|${start}`,
  );
  expect(await clone.tryGit(['fsck', '--strict', commit])).toMatchObject({
    code: 0,
    stderr: expect.not.stringContaining('error'),
  });
});

test.each(['squash', 'rebase', 'merge'])(
  'any host makes the same candidate with %s, across a rename',
  async (strategy) => {
    const sha = await repo.commit('edit', { README: 'start\nmore\n' });
    const onto = await repo.commit('main', { README: null, MOVED: 'start\n' });
    const replay = strategy === 'rebase' ? { commits: [sha], hasMerges: false } : undefined;
    const recipe = { sha, strategy, replay, absorbed: [], message: 'edit', author: ident, committer: ident };
    const [otherClone, otherRemote] = open('other.git');
    await Promise.all([fetch(remote, sha, onto), fetch(otherRemote, sha, onto)]);

    const made = await applyChange(clone, onto, recipe);
    expect(await applyChange(otherClone, onto, recipe)).toEqual(made);
    expect(await clone.git(['show', `${made.commit}:MOVED`])).toBe('start\nmore');
  },
);

test("each head's commits are those that git lists for it alone", async () => {
  const low = await repo.commit('low', { low: '' });
  const heads = [
    start,
    low,
    await repo.commit('high', { high: '' }, { from: 'low' }),
    await repo.commit('side', { side: '' }),
  ];
  await fetch(remote, ...heads);

  const each = await commitsOfEach(clone, start, heads);
  for (const head of heads) expect(each.get(head)).toEqual(await commitsBetween(clone, [start], [head]));
});

test('a fetch brings what there is, and names what is gone', async () => {
  const [there, gone] = [await repo.commit('a', { a: '' }), 'f'.repeat(40)];
  expect(await fetch(remote, gone, there)).toEqual(new Set([gone]));
  expect(await clone.commitNamed(there)).toBe(there);
});

test('a new clone fetches the history once, though nobody has marked its tip', async () => {
  const tip = await repo.commit(
    'main',
    Object.fromEntries(Array.from({ length: 200 }, (_, n) => [n, `${n}`])),
  );
  await fetch(remote, tip);
  await fetch(remote, await repo.commit('a', { a: 'a' }));
  expect(await clone.git(['count-objects', '-v'])).toMatch(/^packs: 1$/m);
});

test('tags are read along with the branches, and the last ones serve while the remote is away', async () => {
  expect((await remote.tags()).all).toEqual([]);
  await repo.onRemote('tag', 'v1', start);
  await remote.refs(['refs/heads/main']);
  await rm(repo.remote, { recursive: true });
  const now = jest.spyOn(performance, 'now').mockReturnValue(performance.now() + 3_600_000);
  const { all } = await remote.tags().finally(() => now.mockRestore());
  expect(all).toEqual([{ ref: 'refs/tags/v1', id: start, commit: start }]);
  await expect(open('other.git')[1].tags()).rejects.toThrow('cannot be read');
});

test('a push with a stale lease moves nothing', async () => {
  const sha = await repo.commit('a', { a: '' });
  const side = await repo.commit('side', { side: '' });
  await fetch(remote, sha);

  expect(await remote.push('refs/heads/main', sha, side)).toEqual({ kind: 'moved' });
  expect(await repo.tip()).toBe(start);
  expect(await remote.push('refs/heads/main', sha, start)).toEqual({ kind: 'pushed' });
  expect(await repo.tip()).toBe(sha);
});
