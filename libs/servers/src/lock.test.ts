import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { lockDataDir } from './lock';

let root;
beforeEach(() => (root = mkdtempSync(join(tmpdir(), 'landq-lock-'))));
afterEach(() => rmSync(root, { recursive: true, force: true }));

test('a second holder is refused until the first lets go', async () => {
  const first = await lockDataDir(root);
  await expect(lockDataDir(root)).rejects.toMatchObject({
    code: 'data-dir-in-use',
    message: expect.stringContaining(`${root} is in use by another landq (process ${process.pid})`),
  });
  await first.release();
  await (await lockDataDir(root)).release();
});

test('of those who race for the lock of a killed holder, exactly one gets it', async () => {
  const dataDir = join(root, 'a long name with spaces '.repeat(6));
  const script = `require('@landq/servers').lockDataDir(process.argv[1]).then(console.log); process.stdin.resume()`;
  const holder = spawn(process.execPath, ['-r', 'tsx/cjs', '-e', script, dataDir]);
  await once(holder.stdout, 'data');
  await expect(lockDataDir(dataDir)).rejects.toThrow(`process ${holder.pid}`);
  holder.kill('SIGKILL');
  await once(holder, 'exit');

  const results = await Promise.allSettled([1, 2, 3].map(() => lockDataDir(dataDir)));
  const winners = results.filter((result) => result.status === 'fulfilled');
  expect(winners).toHaveLength(1);
  await winners[0].value.release();
});

test('a data folder that is a file is refused by name', async () => {
  writeFileSync(join(root, 'file'), '');
  await expect(lockDataDir(join(root, 'file'))).rejects.toThrow(`Cannot use the folder ${root}/file`);
});
