import { connectAlone, dump } from '@landq/database';
import { UserError } from '@landq/faults';
import { findPrivateMysql } from '@landq/servers';
import { migrations } from '@landq/storage';
import { type DatabaseOptions, settingsFrom, withMysql } from './database';
import { writeBackup } from './file';

export async function backup(file: string, options: DatabaseOptions): Promise<void> {
  const settings = settingsFrom(options);
  if (!settings.mysqlUrl && !(await findPrivateMysql(settings.dataDir)))
    throw new UserError(
      'not-found',
      `${settings.dataDir} holds no database. Name landq's data folder with --data-dir, or set LANDQ_MYSQL_URL.`,
    );
  await withMysql(settings, async (url) => {
    const connection = await connectAlone(url);
    await writeBackup(file, dump(connection, migrations)).finally(() => connection.destroy());
  });
  console.log(`Wrote ${file}. It holds the config and the builds' logs, so keep it private.`);
}
