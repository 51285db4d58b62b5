const { mkdtempSync, rmSync } = require('node:fs');
const { tmpdir } = require('node:os');
const { join } = require('node:path');
const tsx = require('tsx/cjs/api');

/** One private pair of servers for the whole run, unless the caller has brought its own. */
module.exports = async function globalSetup() {
  const mysql = !process.env.LANDQ_TEST_MYSQL_URL;
  const redis = !process.env.LANDQ_TEST_REDIS_URL;
  if (!mysql && !redis) return;

  // Jest does not map the workspace's import paths for this file; tsx does.
  const { startServers } = tsx.require('@landq/servers', __filename);
  const dataDir = mkdtempSync(join(tmpdir(), 'landq-test-'));
  const remove = () => rmSync(dataDir, { recursive: true, force: true });
  const servers = await startServers({ dataDir, mysql, redis, say: console.error });

  if (mysql) process.env.LANDQ_TEST_MYSQL_URL = servers.mysqlUrl;
  if (redis) process.env.LANDQ_TEST_REDIS_URL = servers.redisUrl;
  globalThis.stopTestServers = async () => {
    await servers.stop();
    remove();
    // In watch mode the next run must start its own.
    if (mysql) delete process.env.LANDQ_TEST_MYSQL_URL;
    if (redis) delete process.env.LANDQ_TEST_REDIS_URL;
  };
};
