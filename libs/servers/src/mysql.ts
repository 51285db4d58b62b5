import { existsSync } from 'node:fs';
import { mkdir, readFile, realpath, rename, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { UserError } from '@landq/faults';
import { createConnection } from 'mysql2/promise';
import { type Command, logTail, startChild, SUCCESS } from './child-process';
import { shortSafePath } from './folders';
import type { Program } from './programs';
import type { ServerSpec } from './server';

const MADE_BY = 'landq-made-by';

/** MariaDB and MySQL cannot open each other's files, so a data folder records which of them made it. */
export function productThatMade(folder: string): Promise<string | undefined> {
  return readFile(join(folder, 'data', MADE_BY), 'utf8').catch(() => undefined);
}

const socketIn = (folder: string): string => join(folder, 'mysql.sock');
const urlOf = (socket: string): string =>
  `mysql://root@localhost/landq?socketPath=${encodeURIComponent(socket)}`;

/** Says whether a data folder has a private server, and gives its URL if it is running. */
export async function findPrivateMysql(dataDir: string): Promise<{ url?: string } | undefined> {
  const folder = await realpath(join(dataDir, 'servers/mysql')).catch(() => undefined);
  if (!folder) return undefined;
  const socket = socketIn(await shortSafePath(folder));
  return (await isReady(socket)) ? { url: urlOf(socket) } : {};
}

export async function mysqlSpec(program: Program, realFolder: string): Promise<ServerSpec> {
  const folder = await shortSafePath(realFolder);
  const base = await shortSafePath(dirname(dirname(await realpath(program.file))));
  const socket = socketIn(folder);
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
    url: urlOf(socket),
    command: { file: program.file, args, env: program.env },
    async prepare() {
      await mkdir(join(folder, 'tmp'), { recursive: true });
      if (!existsSync(join(folder, 'data'))) await initialise(program, base, folder);
      // MySQL will not start if the pid in an old lock file is in use, even by an unrelated process.
      await Promise.all([socket, `${socket}.lock`].map((file) => rm(file, { force: true })));
    },
    isReady: () => isReady(socket),
  };
}

const asRoot = (): string[] => (process.getuid?.() === 0 ? ['--user=root'] : []);

function storageFlags(program: Program, base: string, folder: string, data: string): string[] {
  return [
    '--no-defaults',
    `--basedir=${base}`,
    `--datadir=${join(folder, data)}`,
    // Each server needs its own folder, because at start-up it deletes every temporary table that it finds there.
    `--tmpdir=${join(folder, 'tmp')}`,
    program.product === 'MySQL' ? '--loose-innodb-redo-log-capacity=32M' : '--innodb-log-file-size=32M',
  ];
}

/** Initialises `data.new` and then renames it, so that `data` is either complete or absent. */
async function initialise(program: Program, base: string, folder: string): Promise<void> {
  const draft = join(folder, 'data.new');
  await rm(draft, { recursive: true, force: true, maxRetries: 5 });
  const command = initialiser(program, base, storageFlags(program, base, folder, 'data.new'));
  const exit = await (await startChild(command, folder)).ended;
  if (exit !== SUCCESS) {
    throw new UserError(
      'server-failed',
      `${program.product} could not set up its data folder (${exit}). ${logTail(folder)}`,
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

async function isReady(socketPath: string): Promise<boolean> {
  if (!existsSync(socketPath)) return false;
  try {
    await (await createConnection({ socketPath, user: 'root' })).end();
    return true;
  } catch {
    return false;
  }
}
