import { execFile } from 'node:child_process';
import { delimiter, resolve } from 'node:path';
import { promisify } from 'node:util';
import { UserError } from '@landq/faults';
import which from 'which';
import { cachedPlaces, type Place } from './install/cache';

export type Kind = 'mysql' | 'redis';
export type Product = keyof typeof OLDEST;

export interface Program {
  kind: Kind;
  product: Product;
  file: string;
  /** All that the server gets: it has no use for landq's secrets. */
  env: NodeJS.ProcessEnv;
}

export interface Need {
  kind: Kind;
  /** Set when existing data rules out the kind's other product. */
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

// SKIP LOCKED needs the first two; BullMQ asks for the third.
const OLDEST = { MariaDB: '10.6', MySQL: '8.0', Redis: '6.2', Valkey: '7.2' };

// An ordinary user's PATH leaves out the folders where distributions keep servers.
const SYSTEM_FOLDERS = ['/usr/local/sbin', '/usr/sbin', '/usr/libexec'];

/** The program that the kind's setting names, or else the first usable one on the machine or in the cache. */
export async function findProgram(need: Need, env: NodeJS.ProcessEnv): Promise<Program | undefined> {
  const { names, setting } = KINDS[need.kind];
  const chosen = env[setting];
  if (chosen) {
    const file = (await which(chosen, { path: env.PATH, nothrow: true })) ?? chosen;
    const found = await examine(need, resolve(file), [], env);
    if (typeof found !== 'string') return found;
    throw new UserError('server-unusable', `${setting} names ${chosen}, which ${found}.`);
  }

  const machine: Place = { folders: [env.PATH ?? '', ...SYSTEM_FOLDERS], libraries: [] };
  for (const { folders, libraries } of [machine, ...(await cachedPlaces(need.kind, env))]) {
    for (const name of names) {
      const files = await which(name, { path: folders.join(delimiter), all: true, nothrow: true });
      for (const file of files ?? []) {
        const found = await examine(need, resolve(file), libraries, env);
        if (typeof found !== 'string') return found;
      }
    }
  }
  return undefined;
}

/** The program, or why it will not do. Its name proves nothing: Debian's `mysqld` is MariaDB. */
async function examine(
  need: Need,
  file: string,
  libraries: string[],
  { PATH, LD_LIBRARY_PATH }: NodeJS.ProcessEnv,
): Promise<Program | string> {
  const env = {
    PATH: [PATH, '/usr/bin', '/bin'].filter(Boolean).join(delimiter),
    LD_LIBRARY_PATH: [...libraries, LD_LIBRARY_PATH].filter(Boolean).join(delimiter) || undefined,
  };
  const args = need.kind === 'mysql' ? ['--no-defaults', '--version'] : ['--version'];
  let banner: string;
  try {
    banner = (await promisify(execFile)(file, args, { env, timeout: 60_000 })).stdout;
  } catch (error) {
    const { code, stderr } = error as { code?: string | number; stderr?: string };
    return code === 'ENOENT' ? 'does not exist' : `does not run (${stderr?.trim() || code})`;
  }

  const [, version, rest = ''] = (need.kind === 'mysql' ? /\bVer (\S+)(.*)/ : / v=(\S+)/).exec(banner) ?? [];
  if (!version) return `is not a ${KINDS[need.kind].title} server`;
  const product = need.kind === 'mysql' ? sqlProduct(version + rest) : redisProduct(banner);
  if (version.localeCompare(OLDEST[product], 'en', { numeric: true }) < 0) {
    return `is ${product} ${version}; landq needs ${OLDEST[product]} or later`;
  }
  if (need.product && need.product !== product) {
    return `is ${product}, but ${need.product} made this data folder`;
  }
  return { kind: need.kind, product, file, env };
}

const sqlProduct = (version: string): Product => (version.includes('MariaDB') ? 'MariaDB' : 'MySQL');
const redisProduct = (banner: string): Product => (banner.startsWith('Valkey') ? 'Valkey' : 'Redis');
