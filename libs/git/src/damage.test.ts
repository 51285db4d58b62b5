import { mkdtemp, readdir, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { TransientFault } from '@landq/faults';
import { TestRepo } from '@landq/testing';
import { Clone, git, Remote } from './index';

let folder, repo, start, dir;

beforeEach(async () => {
  folder = await mkdtemp(join(tmpdir(), 'landq-git-'));
  repo = await TestRepo.create(folder);
  start = await repo.tip();
  dir = join(folder, 'clone.git');
});
afterEach(() => rm(folder, { recursive: true }));

/** Opens the clone as a new process would. */
function open() {
  const clone = new Clone(dir);
  return { clone, remote: new Remote(repo.remote, clone, { timeoutMs: 60_000 }) };
}

async function filled() {
  const opened = open();
  await opened.remote.fetch([{ sha: start }]);
  await opened.remote.markTip(start);
  return opened;
}

/** Replaces the matching files of a repository with `content`, or deletes them if it is null. */
async function spoil(gitDir, pattern, content) {
  const names = (await readdir(gitDir, { recursive: true })).filter((name) => pattern.test(name));
  expect(names).not.toEqual([]);
  for (const name of names) {
    await rm(join(gitDir, name));
    if (content !== null) await writeFile(join(gitDir, name), content);
  }
}

const LOOSE = /^objects\/\w\w\//;

async function read({ clone, remote }, sha) {
  expect(await remote.fetch([{ sha }])).toEqual(new Set());
  return clone.git(['cat-file', 'blob', `${sha}:README`]);
}

test.each([
  ['loose objects', LOOSE],
  ['HEAD', /^HEAD$/],
  ['ref', /^refs\/landq\//],
])('after a power cut, a clone with empty %s is made again before it is used', async (_, pattern) => {
  await filled();
  await spoil(dir, pattern, '');
  expect(await read(open(), await repo.commit('a', { a: '' }))).toBe('start');
});

test('a clone that was made with SHA-256 IDs is made again', async () => {
  await git(['init', '--quiet', '--bare', '--object-format=sha256', dir]);
  expect(await read(open(), start)).toBe('start');
});

test.each([
  ['empty', ''],
  ['garbled', 'not an object'],
  ['missing', null],
])('objects that become %s under running workers cost one retry', async (_, content) => {
  const [first, second] = [await filled(), await filled()];
  await spoil(dir, LOOSE, content);

  await expect(read(first, start)).rejects.toThrow(TransientFault);
  expect(await read(first, await repo.commit('a', { a: '' }, { from: start }))).toBe('start');
  expect(await read(second, start)).toBe('start');
});

test('a worker fetches again what it knew a replaced clone to have', async () => {
  const [first, side] = [open(), await repo.commit('side', { README: 'side' })];
  await read(first, side);
  await rm(dir, { recursive: true });
  await filled();
  expect(await read(first, side)).toBe('side');
});

test('damage on the remote is reported, and leaves the clone alone', async () => {
  const { clone, remote } = await filled();
  const sha = await repo.commit('a', { a: 'a' });
  const blob = await repo.onRemote('rev-parse', 'a:a');
  await spoil(repo.remote, new RegExp(blob.slice(2)), '');

  await expect(remote.fetch([{ sha }])).rejects.toThrow(/the remote .* cannot be read/);
  expect(await clone.commitNamed(start)).toBe(start);
});
