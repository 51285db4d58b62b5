import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { git } from '@landq/git';
import { traceFromGit } from './from-git';

const repo = mkdtempSync(join(tmpdir(), 'landq-history-'));
const options = { ref: 'HEAD', commits: 100, scopeDepth: 2, medianBuildSec: 600, broken: 0, seed: 1 };

const run = (atSec: number, ...args: string[]) =>
  git(['-c', 'user.name=Tester', '-c', 'user.email=tester@example.com', ...args], {
    cwd: repo,
    env: { GIT_COMMITTER_DATE: `${1_700_000_000 + atSec} +0000` },
  });

async function commit(atSec: number, ...paths: string[]): Promise<void> {
  for (const path of paths) {
    mkdirSync(dirname(join(repo, path)), { recursive: true });
    writeFileSync(join(repo, path), String(atSec));
  }
  await run(atSec, 'add', '--all');
  await run(atSec, 'commit', '--allow-empty', '--message=change');
}

beforeAll(async () => {
  await run(0, 'init', '--initial-branch=main');
  await commit(0, 'package.json', 'apps/web/page');
  await commit(60, 'apps/web/src/déjà vu', 'docs/intro');
  await run(0, 'checkout', '-b', 'side');
  await commit(70, 'apps/api/route');
  await commit(80, 'libs/db/table');
  await run(0, 'checkout', 'main');
  await run(300, 'merge', '--no-ff', '--message=merge', 'side');
  await commit(400);
});
afterAll(() => rmSync(repo, { recursive: true, force: true }));

const arrivals = async (more = {}) =>
  (await traceFromGit(repo, { ...options, ...more })).map(({ atSec, scopes }) => [atSec, ...scopes]);

test('each first-parent commit is a change, with its leading folders for scopes', async () => {
  expect(await arrivals()).toEqual([
    [0, '*'],
    [60, 'apps/web', 'docs'],
    [300, 'apps/api', 'libs/db'],
    [400, '*'],
  ]);
});

test('the ref, the number of commits and the depth of a scope can be chosen', async () => {
  expect(await arrivals({ ref: 'side', commits: 2, scopeDepth: 1 })).toEqual([
    [0, 'apps'],
    [10, 'libs'],
  ]);
});

test('what cannot be read is named', async () => {
  await expect(arrivals({ ref: 'nowhere' })).rejects.toThrow(/Cannot read the history .*nowhere/);
  await expect(traceFromGit(join(repo, 'absent'), options)).rejects.toThrow(
    /Cannot read the history .*absent/,
  );
});
