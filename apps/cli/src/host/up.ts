import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { loadConfig } from '@landq/config';
import { lockDataDir, startServers } from '@landq/servers';
import { type App, createLog, drain, hostApps, readSettings, type Settings, stopSignal } from '@landq/worker';
import { chooseApps } from './apps';

export interface UpOptions {
  config?: string;
  dataDir?: string;
  port?: number;
  host?: string;
  only?: string;
}

/** Runs apps on a data folder, with private servers where none are named, for as long as `work` takes. */
export async function whileUp<T>(
  apps: App[],
  given: Settings,
  work: (url: string) => Promise<T>,
): Promise<T> {
  const { dataDir } = given;
  const config = loadConfig(given.configFile);
  const undo: (() => Promise<void>)[] = [];
  try {
    undo.push((await lockDataDir(dataDir)).release);
    await mkdir(dataDir, { recursive: true, mode: 0o700 });
    // It is often inside a repository, and holds the token.
    await writeFile(join(dataDir, '.gitignore'), '*\n', { flag: 'wx' }).catch(() => undefined);

    const say = (line: string): void => console.error(line);
    const servers = await startServers({ dataDir, mysql: !given.mysqlUrl, redis: !given.redisUrl, say });
    undo.push(servers.stop);
    const settings: Settings = {
      ...given,
      mysqlUrl: given.mysqlUrl ?? servers.mysqlUrl,
      redisUrl: given.redisUrl ?? servers.redisUrl,
      healthPort: apps.some(({ name }) => name === 'gateway') ? given.healthPort : given.port,
    };
    const hosted = await hostApps(apps, settings, config, createLog('landq', settings));
    undo.push(() => drain(hosted));

    const { addresses } = hosted.context;
    const url = String(addresses.get('gateway') ?? addresses.get('health'));
    if (addresses.has('gateway')) await writeFile(join(dataDir, 'url'), `${url}\n`);
    return await work(url);
  } finally {
    for (const step of undo.reverse()) await step();
  }
}

export async function up({ config, dataDir, port, host, only }: UpOptions): Promise<void> {
  const flags = {
    LANDQ_CONFIG: config,
    LANDQ_DATA_DIR: dataDir,
    LANDQ_PORT: port?.toString(),
    LANDQ_HOST: host,
  };
  const given = Object.entries(flags).filter(([, value]) => value !== undefined);
  await whileUp(
    chooseApps(only),
    readSettings({ ...process.env, ...Object.fromEntries(given) }),
    async (url) => {
      const stopped = stopSignal();
      console.log(`landq listening on ${url}`);
      await stopped;
    },
  );
}
