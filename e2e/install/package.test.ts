import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { mkdir, mkdtemp, readFile, rm, symlink } from 'node:fs/promises';
import { isBuiltin } from 'node:module';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { TestRepo, waitFor } from '@landq/testing';
import { World } from '../support';

const run = promisify(execFile);
const root = join(__dirname, '../..');
const { bin, dependencies } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));

/** As an install leaves it, with no network: the tarball's files, and links to its declared dependencies alone. */
async function unpack(folder) {
  const { stdout } = await run(
    'npm',
    ['pack', '--ignore-scripts', '--silent', '--pack-destination', folder],
    { cwd: root },
  );
  await run('tar', ['-xzf', stdout.trim().split('\n').at(-1)], { cwd: folder });
  for (const name of Object.keys(dependencies)) {
    const link = join(folder, 'node_modules', name);
    await mkdir(dirname(link), { recursive: true });
    await symlink(join(root, 'node_modules', name), link);
  }
  return join(folder, 'package', bin.landq);
}

async function expectDashboardAt(url) {
  const page = await (await fetch(`${url}/queues/main/requests/1`)).text();
  const assets = page.match(/\/assets\/[^"]+/g);
  expect(assets.map((asset) => asset.split('.').at(-1)).sort()).toEqual(['css', 'js', 'svg']);
  for (const asset of assets) expect([asset, (await fetch(url + asset)).status]).toEqual([asset, 200]);
}

test('the tarball, outside the checkout, needs only what it declares and serves the dashboard', async () => {
  const folder = await mkdtemp(join(tmpdir(), 'landq-package-'));
  try {
    const landq = await unpack(folder);
    const loaded = (await readFile(landq, 'utf8')).matchAll(
      /\b(?:require|import)\("((?:@[\w-]+\/)?[\w:.-]+)[^"]*"\)/g,
    );
    const undeclared = [...loaded]
      .map(([, name]) => name)
      .filter((name) => !isBuiltin(name) && !(name in dependencies));
    expect(undeclared).toEqual([]);

    const { work: cwd } = await TestRepo.create(folder);
    const options = {
      cwd,
      env: Object.fromEntries(
        Object.entries(process.env).filter(([name]) => !/^LANDQ_(\w+_URL|TOKEN)$/.test(name)),
      ),
    };
    await run(process.execPath, [landq, 'init', '--command', 'true', '--no-verify'], options);
    const up = run(process.execPath, [landq, 'up', '--port', '0'], options);
    try {
      const started = waitFor('landq to start', () => readFile(join(cwd, '.landq/url'), 'utf8'));
      await expectDashboardAt((await Promise.race([started, up])).trim());
    } finally {
      up.child.kill();
      await up;
    }
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
});

test('the gateway finds the dashboard from its own bundle too', async () => {
  const world = await World.create();
  try {
    await world.writeConfig();
    await world.launch('gateway');
    await expectDashboardAt(world.api.connection.url);
  } finally {
    await world.destroy();
  }
});
