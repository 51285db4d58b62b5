import { randomBytes } from 'node:crypto';
import { type Database, openDatabase } from '@landq/database';

export interface TestDatabase {
  mysqlUrl: string;
  redisUrl: string;
  db: Database;
  drop(): Promise<void>;
}

function sharedServers(): { mysqlUrl: string; redisUrl: string } {
  const { LANDQ_TEST_MYSQL_URL: mysqlUrl, LANDQ_TEST_REDIS_URL: redisUrl } = process.env;
  if (!mysqlUrl || !redisUrl)
    throw new Error("The test servers are not running; Jest's global set-up starts them.");
  return { mysqlUrl, redisUrl };
}

/** An empty database. Its name also keeps its keys in Redis apart from every other test's. */
export async function freshDatabase(servers = sharedServers()): Promise<TestDatabase> {
  const url = new URL(servers.mysqlUrl);
  url.pathname = `landq_test_${randomBytes(6).toString('hex')}`;
  const db = await openDatabase(url.href);
  return {
    mysqlUrl: url.href,
    redisUrl: servers.redisUrl,
    db,
    async drop() {
      await db.run('DROP DATABASE ??', [db.name]);
      await db.close();
    },
  };
}
