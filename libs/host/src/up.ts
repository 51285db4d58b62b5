import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { createSignInCode, ownToken } from '@landq/access';
import { signInLink } from '@landq/client';
import { UserError } from '@landq/contracts';
import { lockDataDir, startServers } from '@landq/servers';
import {
  type App,
  type Context,
  createLog,
  hostApps,
  keepHosted,
  readConfigFile,
  readSettings,
  type Settings,
  stopSignal,
} from '@landq/worker';
import { chooseApps } from './apps';

export interface UpOptions {
  config?: string;
  dataDir?: string;
  port?: number;
  host?: string;
  only?: string;
  link?: boolean;
}

/** Runs apps until `work` is done. It starts a private MySQL or Redis server if the settings name none. */
export async function withApps<T>(
  apps: App[],
  given: Settings,
  work: (url: string, context: Context) => Promise<T>,
): Promise<T> {
  const { dataDir } = given;
  const config = readConfigFile(given.configFile);
  const cleanUps: (() => Promise<void>)[] = [];
  try {
    cleanUps.push((await lockDataDir(dataDir)).release);
    await mkdir(dataDir, { recursive: true, mode: 0o700 });
    // The data folder holds the token and is often inside a repository, so git must ignore it.
    await writeFile(join(dataDir, '.gitignore'), '*\n', { flag: 'wx' }).catch(() => undefined);

    const say = (line: string): void => console.error(line);
    const servers = await startServers({ dataDir, mysql: !given.mysqlUrl, redis: !given.redisUrl, say });
    cleanUps.push(servers.stop);
    const settings: Settings = {
      ...given,
      mysqlUrl: given.mysqlUrl ?? servers.mysqlUrl,
      redisUrl: given.redisUrl ?? servers.redisUrl,
      healthPort: apps.some(({ name }) => name === 'gateway') ? given.healthPort : given.port,
    };
    const log = createLog('landq', settings);
    const hosted = await hostApps(apps, settings, config, log);
    const { addresses } = hosted.context;
    const url = String(addresses.get('gateway') ?? addresses.get('health'));
    // After a restore they listen where they did, even if any free port was asked for.
    const again = addresses.has('gateway')
      ? { ...settings, port: Number(new URL(url).port || 80) }
      : settings;
    return await keepHosted(
      hosted,
      () => hostApps(apps, again, config, log),
      async () => {
        if (addresses.has('gateway')) await writeFile(join(dataDir, 'url'), `${url}\n`);
        return work(url, hosted.context);
      },
    );
  } finally {
    for (const cleanUp of cleanUps.reverse()) await cleanUp();
  }
}

async function dashboardLink(url: string, { db, settings }: Context): Promise<string> {
  return signInLink(url, await createSignInCode(db, await ownToken(settings)));
}

async function dashboardLine(url: string, context: Context, wantsLink: boolean): Promise<string> {
  // Output that is not a terminal may be a log that others read, and a proxy can expose even a loopback address.
  return wantsLink && process.stdout.isTTY
    ? `Dashboard: ${await dashboardLink(url, context)}\nThe link signs in once, within 10 minutes. \`landq dashboard\` prints another.`
    : 'For a link that signs in to the dashboard, run: landq dashboard';
}

/** Whoever names another landq and starts only some apps means to join it. On private servers they would join nothing. */
function requireSharedServers({ mysqlUrl, redisUrl }: Settings): void {
  if (mysqlUrl && redisUrl) return;
  throw new UserError(
    'bad-setting',
    "Workers join a landq through its servers, and not through LANDQ_URL. Set LANDQ_MYSQL_URL and LANDQ_REDIS_URL to that landq's, or unset LANDQ_URL to start a landq of your own.",
  );
}

export async function up({ config, dataDir, port, host, only, link = true }: UpOptions): Promise<void> {
  const flags = {
    LANDQ_CONFIG: config,
    LANDQ_DATA_DIR: dataDir,
    LANDQ_PORT: port?.toString(),
    LANDQ_HOST: host,
  };
  const given = Object.entries(flags).filter(([, value]) => value !== undefined);
  const settings = readSettings({ ...process.env, ...Object.fromEntries(given) });
  if (only !== undefined && process.env.LANDQ_URL) requireSharedServers(settings);
  await withApps(chooseApps(only), settings, async (url, context) => {
    const stopped = stopSignal();
    const extraLines = context.addresses.has('gateway') ? [await dashboardLine(url, context, link)] : [];
    console.log([`landq listening on ${url}`, ...extraLines].join('\n'));
    await stopped;
  });
}
