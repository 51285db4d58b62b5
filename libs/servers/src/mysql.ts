import { existsSync } from 'node:fs';
import { mkdir, readFile, realpath, rename, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { UserError } from '@landq/faults';
import { createConnection } from 'mysql2/promise';
import { plainPath } from './folders';
import type { Program } from './programs';
import type { Recipe } from './server';
import { logTail, runTethered, SUCCESS, type Command } from './tethered';

const MADE_BY = 'landq-made-by';

/** MariaDB and MySQL cannot open each other's files, so a folder keeps to the one that made it. */
export function productThatMade(folder: string): Promise<string | undefined> {
  return readFile(join(folder, 'data', MADE_BY), 'utf8').catch(() => undefined);
}

export async function mysqlRecipe(program: Program, realFolder: string): Promise<Recipe> {
  const folder = await plainPath(realFolder);
  const base = await plainPath(dirname(dirname(await realpath(program.file))));
  const socket = join(folder, 'mysql.sock');
  const args = [
    ...storageFlags(program, base, folder, 'data'),
    ...asRoot(),
    `--socket=${socket}`,
    `--pid-file=${join(folder, 'mysql.pid')}`,
    '--skip-networking',
    '--skip-log-bin',
    '--innodb-flush-log-at-trx-commit=1',
    '--max-connections=1000',
    '--max-allowed-packet=64M',
    '--character-set-server=utf8mb4',
    '--performance-schema=OFF',
    ...(program.product === 'MySQL' ? ['--mysqlx=OFF'] : []),
  ];
  return {
    name: program.product,
    url: `mysql://root@localhost/landq?socketPath=${encodeURIComponent(socket)}`,
    command: { file: program.file, args, env: program.env },
    async prepare() {
      await mkdir(join(folder, 'tmp'), { recursive: true });
      if (!existsSync(join(folder, 'data'))) await initialise(program, base, folder);
      // MySQL trusts the pid in a stale lock file, which by now may be any process's.
      await Promise.all([socket, `${socket}.lock`].map((file) => rm(file, { force: true })));
    },
    answers: () => answers(socket),
  };
}

const asRoot = (): string[] => (process.getuid?.() === 0 ? ['--user=root'] : []);

function storageFlags(program: Program, base: string, folder: string, data: string): string[] {
  return [
    '--no-defaults',
    `--basedir=${base}`,
    `--datadir=${join(folder, data)}`,
    // A starting server deletes every temporary table it finds, other servers' included.
    `--tmpdir=${join(folder, 'tmp')}`,
    program.product === 'MySQL' ? '--loose-innodb-redo-log-capacity=32M' : '--innodb-log-file-size=32M',
  ];
}

/** Works beside `data` and renames at the end, so that `data` is either whole or absent. */
async function initialise(program: Program, base: string, folder: string): Promise<void> {
  const draft = join(folder, 'data.new');
  await rm(draft, { recursive: true, force: true, maxRetries: 5 });
  const command = initialiser(program, base, storageFlags(program, base, folder, 'data.new'));
  const how = await (await runTethered(command, folder)).ended;
  if (how !== SUCCESS) {
    throw new UserError(
      'server-failed',
      `${program.product} could not set up its data folder (${how}). ${logTail(folder)}`,
    );
  }
  await writeFile(join(draft, MADE_BY), program.product);
  await rename(draft, join(folder, 'data'));
}

function initialiser({ product, file, env }: Program, base: string, flags: string[]): Command {
  if (product === 'MySQL') return { file, env, args: [...flags, ...asRoot(), '--initialize-insecure'] };

  const script = ['bin', 'scripts'].map((dir) => join(base, dir, 'mariadb-install-db')).find(existsSync);
  if (!script) {
    throw new UserError('server-missing', `${file} is installed without its mariadb-install-db script.`);
  }
  // --force skips a look-up of the host's name, which a server with no network does not need.
  const args = [...flags, '--auth-root-authentication-method=normal', '--skip-test-db', '--force'];
  return { file: script, env, args };
}

async function answers(socketPath: string): Promise<boolean> {
  if (!existsSync(socketPath)) return false;
  try {
    await (await createConnection({ socketPath, user: 'root' })).end();
    return true;
  } catch {
    return false;
  }
}
