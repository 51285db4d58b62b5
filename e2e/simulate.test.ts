import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { TestRepo } from '@landq/testing';
import { runCli } from './support';

const folder = mkdtempSync(join(tmpdir(), 'landq-simulate-'));
afterAll(() => rmSync(folder, { recursive: true, force: true }));

const simulate = (...args: string[]) => runCli(['simulate', ...args], {});

function saved(name: string, text: string): string {
  writeFileSync(join(folder, name), text);
  return join(folder, name);
}

const TRACE = [
  '{"id":"a","atSec":0,"scopes":["web"],"estimateSec":100,"buildSec":100}',
  '{"id":"b","atSec":0,"scopes":["api"],"estimateSec":100,"buildSec":100,"breaks":"api","failAt":0.5}',
  '{"id":"c","atSec":0,"scopes":["web"],"estimateSec":100,"buildSec":100}',
];
const trace = saved('trace.jsonl', TRACE.join('\n'));

test('--json prints the figures of one policy, a line for each budget', async () => {
  const { code, stdout } = await simulate('--trace', trace, '--budget', '1,3', '--json');
  // The last two builds, of the bare target and the second try, confirm the rejection.
  const same = {
    policy: 'landq',
    landed: 2,
    rejected: 1,
    ciSec: 400,
    builds: 5,
    red: 0,
    blamed: 0,
    forecastError: 0,
  };
  expect(code).toBe(0);
  expect(
    stdout
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line)),
  ).toEqual([
    { ...same, p50Sec: 100, p95Sec: 400 },
    { ...same, p50Sec: 100, p95Sec: 100 },
  ]);
});

test('without --json it compares the policies, and says that the rivals are models', async () => {
  const { stdout } = await simulate('--trace', trace, '--budget', '3');
  expect(stdout).toMatch(/^landq +2 +1 +100 +100 +400 +5 +0 +0$/m);
  expect(stdout).toMatch(/^serial +2 +1 +100 +250 +250 +3 +0 +0$/m);
  expect(stdout).toContain('The rivals are models');
});

test('a trace made from git and saved plays the same again', async () => {
  const repo = await TestRepo.create(folder);
  await repo.commitHere({ 'apps/web/page': '' });
  await repo.commitHere({ 'apps/api/route': '' });
  const file = join(folder, 'git.jsonl');

  const first = await simulate(
    '--from-git',
    repo.work,
    '--broken',
    '0',
    '--budget',
    '2',
    '--json',
    '--save-trace',
    file,
  );
  expect(JSON.parse(first.stdout)).toMatchObject({ landed: 3, rejected: 0, red: 0 });
  expect((await simulate('--trace', file, '--budget', '2', '--json')).stdout).toBe(first.stdout);
});

test.each([
  [
    ['--trace', saved('bad.jsonl', `${TRACE[0]}\n\n{"id":"b"`), '--budget', '2'],
    /bad\.jsonl, line 3: not JSON/,
  ],
  [['--trace', join(folder, 'absent'), '--budget', '2'], /Cannot read .*absent/],
  [['--trace', trace], /Give --budget/],
  [['--trace', trace, '--budget', '0'], /--budget takes a whole number from 1 up/],
])('a wrong call exits with 2 and names the cause (%#)', async (args, cause) => {
  expect(await simulate(...args)).toMatchObject({
    code: 2,
    stdout: '',
    stderr: expect.stringMatching(cause),
  });
});

test('--help has an example', async () => {
  expect((await simulate('--help')).stdout).toMatch(/Example:\n {2}landq simulate --/);
});
