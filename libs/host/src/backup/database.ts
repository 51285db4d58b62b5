import { findPrivateMysql, startServers } from '@landq/servers';
import { readSettings, type Settings } from '@landq/worker';

export interface DatabaseOptions {
  config?: string;
  dataDir?: string;
}

export const settingsFrom = ({ config, dataDir }: DatabaseOptions): Settings =>
  readSettings({
    ...process.env,
    ...(config && { LANDQ_CONFIG: config }),
    ...(dataDir && { LANDQ_DATA_DIR: dataDir }),
  });

/** Runs `work` on the database that the settings name, or on the data folder's own, which it starts if it is not running. */
export async function withMysql<T>(
  { mysqlUrl, dataDir }: Settings,
  work: (url: string) => Promise<T>,
): Promise<T> {
  const running = mysqlUrl ?? (await findPrivateMysql(dataDir))?.url;
  if (running) return work(running);
  const servers = await startServers({ dataDir, redis: false, say: console.error });
  return work(String(servers.mysqlUrl)).finally(servers.stop);
}
