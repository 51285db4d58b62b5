import { mkdtemp } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { git } from '@landq/git';
import { accessFor, openWorkArea, removeFolder, Setups, SetupStore, Workspace } from '@landq/sandbox';
import { execute } from './execute';

const reportOf = (failure) =>
  `echo "<testsuite><testcase name='adds'>${failure}</testcase></testsuite>" > report.xml`;
const FAILING = `${reportOf("<failure message='key $KEY'/>")}; exit 1`;

let folder;
beforeEach(async () => (folder = await mkdtemp(join(tmpdir(), 'landq-executor-'))));
afterEach(() => removeFolder(folder));

/** Executes a task that has been through JSON, with no database and no worker. */
async function run(task, { signal = new AbortController().signal, onLog = () => undefined } = {}) {
  const host = {
    area: await openWorkArea(folder),
    hidden: [],
    configFolder: folder,
    userEnv: { PATH: process.env.PATH },
  };
  const access = {
    ...accessFor(host, { writable: [folder] }, { isTrusted: true }),
    secrets: { KEY: 'made-up-key' },
  };
  async function checkOut() {
    const checkout = await Workspace.create(host, access);
    await git(['init', '--quiet', checkout.dir]);
    return checkout;
  }
  let log = '';
  const outcome = await execute(
    JSON.parse(
      JSON.stringify({ timeoutMs: 60_000, variables: { LANDQ_BUILD: '7' }, quarantined: [], ...task }),
    ),
    await checkOut(),
    {
      signal,
      checkOut,
      setups: new Setups(new SetupStore(join(folder, 'setups'), 1e9), 'main'),
      log: (chunk) => onLog((log += chunk)),
      downloadEnv: async () => ({}),
      triage: async (tests) => ({ next: 'rerun', tests }),
      sayWaitingFor: async () => undefined,
    },
  );
  return { ...outcome, log };
}

test.each([
  ['true', { status: 'passed' }],
  ['exit 3', { status: 'failed', detail: 'exit 3', wasDisturbed: false }],
  ['kill -KILL $$', { status: 'failed', detail: expect.any(String), wasDisturbed: true }],
  ['echo ENOSPC; exit 1', { status: 'failed', detail: 'exit 1, with no space left', wasDisturbed: true }],
  [
    'echo sh: Cannot fork; exit 2',
    { status: 'failed', detail: expect.stringMatching(/short of processes/), wasDisturbed: true },
  ],
])('`%s` ends as %j', async (command, ending) => {
  expect((await run({ command })).ending).toEqual(ending);
});

test('a task that runs too long times out, and one that is stopped has no result', async () => {
  expect((await run({ command: 'sleep 600', timeoutMs: 100 })).ending.status).toBe('timed-out');
  const controller = new AbortController();
  const stopped = await run(
    { command: 'echo up; sleep 600' },
    { signal: controller.signal, onLog: () => controller.abort() },
  );
  expect(stopped.ending).toEqual({ status: 'stopped' });
});

test('it gives back a masked log and reports, and a rerun that passes asks for a repeat', async () => {
  const command = `echo "build $LANDQ_BUILD has $KEY"; ${FAILING}`;
  const { ending, tests, log } = await run({ command, reports: ['*.xml'], rerun: reportOf('') });
  expect([ending.status, log]).toEqual([
    'failed',
    'build 7 has [secret]\n\nlandq: rerunning the failed test\n',
  ]);
  expect(tests).toMatchObject({
    report: { failed: [{ name: 'adds', message: 'key [secret]' }] },
    rerun: { tests: [{ message: 'key [secret]' }], passed: [tests.report.failed[0].id] },
    verdict: { next: 'repeat' },
  });
});

test('after a failure, the command runs again only if a fresh set-up differs from the stored one', async () => {
  const setup = (command) => ({ command, key: ['lock'], keep: ['deps'] });
  const command = 'echo testing; [ $(cat deps) = 2 ]';
  expect(await run({ command, setup: setup('echo 1 > deps') })).toMatchObject({
    ending: { status: 'failed' },
    log: 'testing\n',
  });

  const counting = setup(`echo >> '${folder}/count'; wc -l < '${folder}/count' > deps`);
  expect(await run({ command, setup: counting })).toMatchObject({
    ending: { status: 'passed' },
    log: expect.stringMatching(/^testing\n\nlandq: a fresh set-up differs.*\ntesting\n$/),
  });
});
