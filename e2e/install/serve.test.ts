import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync, cpSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { waitFor } from '@landq/testing';
import { isRunning, World } from '../support';

const root = join(__dirname, '../..');
const COPIED = [
  'nx.json',
  'package.json',
  'package-lock.json',
  'tsconfig.json',
  'tsconfig.base.json',
  '.gitignore',
  'libs',
  'apps/dlq',
];

/** Other tests use the real checkout at the same time, so the edit is made in a copy. */
function copyWorkspace(folder) {
  for (const path of COPIED) cpSync(join(root, path), join(folder, path), { recursive: true });
  symlinkSync(join(root, 'node_modules'), join(folder, 'node_modules'));
}

test('nx serve runs an app with the settings in .env.local, and restarts it with an edit', async () => {
  const world = await World.create();
  const cwd = join(world.folder, 'workspace');
  copyWorkspace(cwd);
  await world.writeConfig();
  const settings = Object.entries(world.envFor('dlq')).map(([name, value]) => `${name}=${value}\n`);
  writeFileSync(join(cwd, '.env.local'), settings.join(''));

  const { PATH, HOME, TMPDIR } = process.env;
  const nx = spawn(join(root, 'node_modules/.bin/nx'), ['serve', 'dlq'], {
    cwd,
    // Plugins otherwise get a process each, which only makes the start slower.
    env: { PATH, HOME, TMPDIR, NX_ISOLATE_PLUGINS: 'false' },
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  const exited = once(nx, 'exit');
  let output = '';
  for (const stream of [nx.stdout, nx.stderr]) stream.on('data', (chunk) => (output += chunk));
  const prints = (pattern) =>
    waitFor(`nx serve to print ${pattern}`, () => {
      if (pattern.test(output)) return pattern.exec(output);
      throw new Error(output);
    });

  let pid;
  try {
    await prints(/landq dlq is running/);
    appendFileSync(join(cwd, 'apps/dlq/src/main.ts'), "console.log('edited, as process ' + process.pid);\n");
    [, pid] = await prints(/edited, as process (\d+)[^]*landq dlq is running/);
    expect(await isRunning(Number(pid))).toBe(true);
  } finally {
    nx.kill('SIGINT');
    await exited;
    if (pid) await waitFor('the app to stop with nx', async () => !(await isRunning(Number(pid))));
    await world.destroy();
  }
});
