import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { isRunningWith, testWith, waitFor } from '@landq/testing';
import { Fixture, outputOf } from './testing';

const sandboxTest = testWith('bubblewrap', 'bwrap --dev-bind / / --unshare-pid --proc /proc true');

let fixture;
beforeEach(async () => {
  fixture = await Fixture.create();
  writeFileSync(join(fixture.folder, 'secret'), 'hunter2');
});
afterEach(() => fixture.remove());

sandboxTest("a command cannot see landq's files, other checkouts or other processes", async () => {
  const neighbour = await fixture.checkOut();
  const look = `cat "$FOLDER/secret" 2>/dev/null; ls "$FOLDER/data"; ls '${neighbour.dir}' 2>/dev/null
    [ -e /proc/${process.pid} ] && echo landq; true`;
  expect(await outputOf(await fixture.checkOut('main', 'off'), look)).toBe('hunter2clone.git\nREADME\nlandq');
  expect(await outputOf(await fixture.checkOut('main', 'auto'), look)).toBe('');
});

sandboxTest(
  'under auto the rest of the machine can be written, and under strict only its own folders',
  async () => {
    const write = (name) => `touch own "$TMPDIR/own" && { touch "$FOLDER/${name}" 2>/dev/null; true; }`;
    for (const mode of ['auto', 'strict']) await outputOf(await fixture.checkOut('main', mode), write(mode));
    expect(['auto', 'strict'].filter((name) => existsSync(join(fixture.folder, name)))).toEqual(['auto']);
  },
);

sandboxTest('a daemon ends with the command that started it', async () => {
  const checkout = await fixture.checkOut('main', 'auto');
  const daemon = await outputOf(
    checkout,
    `setsid sh -c 'echo "$$@$TMPDIR" > id.new && mv id.new id && exec sleep 600' >/dev/null 2>&1 &
     until [ -e id ]; do sleep 0.02; done; cat id`,
  );
  expect(daemon).toMatch(/^\d+@\//);
  await waitFor('the daemon to end', () => !isRunningWith(daemon));
});

sandboxTest('a command that is stopped gets SIGTERM first, and can clean up', async () => {
  const checkout = await fixture.checkOut('main', 'auto');
  const controller = new AbortController();
  const result = await checkout.run({
    command: "trap 'echo cleaned > result; exit' TERM; echo ready; while :; do sleep 0.05; done",
    timeoutMs: 60_000,
    signal: controller.signal,
    onOutput: () => controller.abort(),
  });
  expect([result, readFileSync(join(checkout.dir, 'result'), 'utf8')]).toEqual([
    { outcome: 'aborted' },
    'cleaned\n',
  ]);
});
