const tsx = require('tsx/cjs/api');
const packDependencies = require('./pack-dependencies');
const makeScratchFolder = require('./scratch-folder');

/** Prepares what all tests share. The servers are private ones, unless the caller has named its own. */
module.exports = async function globalSetup() {
  const mysql = !process.env.LANDQ_TEST_MYSQL_URL;
  const redis = !process.env.LANDQ_TEST_REDIS_URL;
  // Jest does not map the workspace's import paths for this file; tsx does.
  const { startServers } = tsx.require('@landq/servers', __filename);
  const { sandboxSupport } = tsx.require('@landq/sandbox', __filename);
  const { problem } = await sandboxSupport(console.error);
  const scratch = makeScratchFolder();
  const [servers, pack] = await Promise.all([
    startServers({ dataDir: scratch.path, mysql, redis, say: console.error }),
    packDependencies(),
  ]);

  const env = {
    TEST_DEPENDENCY_PACK: pack,
    ...(problem && { TEST_SANDBOX_PROBLEM: problem }),
    ...(scratch.inMemory && { TMPDIR: scratch.path }),
    ...(mysql && { LANDQ_TEST_MYSQL_URL: servers.mysqlUrl }),
    ...(redis && { LANDQ_TEST_REDIS_URL: servers.redisUrl }),
  };
  Object.assign(process.env, env);
  globalThis.stopTestServers = async () => {
    await servers.stop();
    scratch.remove();
    // In watch mode the next run must start its own.
    for (const name of Object.keys(env)) delete process.env[name];
  };
};
