import { execFile } from 'node:child_process';
import { delimiter, resolve } from 'node:path';
import { promisify } from 'node:util';
import { UserError } from '@landq/faults';
import which from 'which';
import { cachedSearchPaths, type SearchPath } from './install/cache';

export type Kind = 'mysql' | 'redis';
export type Product = keyof typeof OLDEST_VERSIONS;

export interface Program {
  kind: Kind;
  product: Product;
  file: string;
  /** The server's whole environment. It leaves out landq's own variables, which may hold secrets. */
  env: NodeJS.ProcessEnv;
}

export interface Requirement {
  kind: Kind;
  /** The product that made the existing data folder, if there is one. No other product can open it. */
  product?: string;
}

export const KINDS = {
  mysql: { title: 'MariaDB or MySQL', names: ['mariadbd', 'mysqld'], setting: 'LANDQ_MYSQL_SERVER' },
  redis: {
    title: 'Redis or Valkey',
    names: ['redis-server', 'valkey-server'],
    setting: 'LANDQ_REDIS_SERVER',
  },
};

// These versions of MariaDB and MySQL are the first with SKIP LOCKED. BullMQ asks for Redis 6.2.
const OLDEST_VERSIONS = { MariaDB: '10.6', MySQL: '8.0', Redis: '6.2', Valkey: '7.2' };

// An ordinary user's PATH leaves out the folders where distributions keep servers.
const SYSTEM_FOLDERS = ['/usr/local/sbin', '/usr/sbin', '/usr/libexec'];

/** Returns the program that a LANDQ_ setting names, or else the first usable one on the machine or in the cache. */
export async function findProgram(
  requirement: Requirement,
  env: NodeJS.ProcessEnv,
): Promise<Program | undefined> {
  const { names, setting } = KINDS[requirement.kind];
  const chosen = env[setting];
  if (chosen) {
    const file = (await which(chosen, { path: env.PATH, nothrow: true })) ?? chosen;
    const found = await checkProgram(requirement, resolve(file), [], env);
    if (typeof found !== 'string') return found;
    throw new UserError('server-unusable', `${setting} names ${chosen}, which ${found}.`);
  }

  const machine: SearchPath = { folders: [env.PATH ?? '', ...SYSTEM_FOLDERS], libraries: [] };
  for (const { folders, libraries } of [machine, ...(await cachedSearchPaths(requirement.kind, env))]) {
    for (const name of names) {
      const files = await which(name, { path: folders.join(delimiter), all: true, nothrow: true });
      for (const file of files ?? []) {
        const found = await checkProgram(requirement, resolve(file), libraries, env);
        if (typeof found !== 'string') return found;
      }
    }
  }
  return undefined;
}

/**
 * Returns the program if it is usable, or else the reason why it is not.
 * The product is read from `--version` and not from the file name, since Debian's `mysqld` is MariaDB.
 */
async function checkProgram(
  requirement: Requirement,
  file: string,
  libraries: string[],
  { PATH, LD_LIBRARY_PATH }: NodeJS.ProcessEnv,
): Promise<Program | string> {
  const env = {
    PATH: [PATH, '/usr/bin', '/bin'].filter(Boolean).join(delimiter),
    LD_LIBRARY_PATH: [...libraries, LD_LIBRARY_PATH].filter(Boolean).join(delimiter) || undefined,
  };
  const args = requirement.kind === 'mysql' ? ['--no-defaults', '--version'] : ['--version'];
  let banner: string;
  try {
    banner = (await promisify(execFile)(file, args, { env, timeout: 60_000 })).stdout;
  } catch (error) {
    const { code, stderr } = error as { code?: string | number; stderr?: string };
    return code === 'ENOENT' ? 'does not exist' : `does not run (${stderr?.trim() || code})`;
  }

  const [, version, rest = ''] =
    (requirement.kind === 'mysql' ? /\bVer (\S+)(.*)/ : / v=(\S+)/).exec(banner) ?? [];
  if (!version) return `is not a ${KINDS[requirement.kind].title} server`;
  const product = requirement.kind === 'mysql' ? sqlProduct(version + rest) : redisProduct(banner);
  if (version.localeCompare(OLDEST_VERSIONS[product], 'en', { numeric: true }) < 0) {
    return `is ${product} ${version}; landq needs ${OLDEST_VERSIONS[product]} or later`;
  }
  if (requirement.product && requirement.product !== product) {
    return `is ${product}, but ${requirement.product} made this data folder`;
  }
  return { kind: requirement.kind, product, file, env };
}

const sqlProduct = (version: string): Product => (version.includes('MariaDB') ? 'MariaDB' : 'MySQL');
const redisProduct = (banner: string): Product => (banner.startsWith('Valkey') ? 'Valkey' : 'Redis');
