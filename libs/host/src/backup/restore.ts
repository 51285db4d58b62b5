import {
  connectAlone,
  dropSpareTables,
  DumpHeader,
  type DumpLine,
  fenceOffWorkers,
  finishRestore,
  loadBeside,
  openDatabase,
  requireKnownSchema,
  type Sql,
  sqlOn,
  swapTables,
  tablesOf,
  withRestoreLock,
} from '@landq/database';
import { UserError } from '@landq/faults';
import { migrations } from '@landq/storage';
import { migrateDatabase, readConfigFile } from '@landq/worker';
import { type DatabaseOptions, settingsFrom, withMysql } from './database';
import { readBackup } from './file';
import { continuesBackup, readSince, reconcile, type Since } from './since';

export interface RestoreOptions extends DatabaseOptions {
  keepTokens?: boolean;
}

/** Workers run on until the whole backup has been loaded, so a bad file changes nothing. */
async function replaceData(
  session: Sql,
  database: string,
  header: DumpHeader,
  lines: AsyncIterable<DumpLine>,
): Promise<Since | undefined> {
  const own = tablesOf(migrations);
  try {
    await loadBeside(session, lines, own);
    const isContinued = await continuesBackup(session, header);
    await fenceOffWorkers(session, database);
    const since = isContinued ? await readSince(session, header) : undefined;
    await swapTables(session, own);
    return since;
  } finally {
    await dropSpareTables(session);
  }
}

export async function restore(file: string, options: RestoreOptions): Promise<void> {
  const settings = settingsFrom(options);
  const lines = readBackup(file);
  const { data: header } = DumpHeader.safeParse((await lines.next()).value);
  if (!header) throw new UserError('bad-file', `${file} is not a backup that \`landq backup\` wrote.`);
  requireKnownSchema(file, header.schema, migrations);
  // Only the migrations of older data read the config.
  const older = header.schema.length < migrations.length ? readConfigFile(settings.configFile) : undefined;

  const notes = await withMysql(settings, async (url) => {
    // This makes the database if it is missing. Its pools are not used until the fence has closed their connections.
    const db = await openDatabase(url);
    const connection = await connectAlone(url);
    const session = sqlOn(connection);
    try {
      return await withRestoreLock(session, db.name, async () => {
        const since = await replaceData(session, db.name, header, lines);
        if (older) await migrateDatabase(db, settings, older.config);
        const told = await reconcile(db, since, options.keepTokens ?? false);
        await finishRestore(session);
        return told;
      });
    } finally {
      connection.destroy();
      await db.close();
    }
  });
  console.log([`Restored the backup of ${header.madeAt}. People must sign in again.`, ...notes].join('\n'));
}
