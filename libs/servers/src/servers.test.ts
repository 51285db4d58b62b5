import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { waitUntil } from '@landq/faults';
import { Redis } from 'ioredis';
import { createConnection } from 'mysql2/promise';
import { startTimeOf } from './process-start';
import { startServers } from './servers';

const root = mkdtempSync(join(tmpdir(), 'landq-servers-'));
afterAll(() => rmSync(root, { recursive: true, force: true }));

let cleanUps = [];
afterEach(async () => {
  for (const cleanUp of cleanUps.reverse()) await cleanUp();
  cleanUps = [];
});

async function start(options) {
  const servers = await startServers(options);
  cleanUps.push(servers.stop);
  return servers;
}

async function sql({ mysqlUrl }, statement) {
  const connection = await createConnection(mysqlUrl.replace('/landq?', '/?'));
  return (await connection.query(statement).finally(() => connection.end()))[0];
}

async function redis({ redisUrl }, ...command) {
  const client = new Redis(redisUrl, { retryStrategy: () => null, disconnectTimeout: 0 }).on(
    'error',
    () => undefined,
  );
  return client.call(...command).finally(() => client.disconnect());
}

const pidOf = (dataDir, kind) => parseInt(readFileSync(join(dataDir, 'servers', kind, 'process'), 'utf8'));
const eventually = async (condition) => expect(await waitUntil(condition, 60_000)).toBe(true);

/** Another process that owns servers, as the leader of its own group. */
async function startOwner(options) {
  const script = `process.on('SIGINT', () => console.log('draining'));
    require('@landq/servers').startServers(${JSON.stringify(options)}).then(() => console.log('up'))`;
  const owner = spawn(process.execPath, ['-r', 'tsx/cjs', '-e', script], { detached: true });
  cleanUps.push(() => owner.kill('SIGKILL'));
  await once(owner.stdout, 'data');
  return owner;
}

describe('on a deep data folder with awkward characters', () => {
  const dataDir = join(root, `it's $HOME? 100% "déjà" vu`, 'deep'.repeat(30));

  beforeAll(async () => {
    const halfMade = join(dataDir, 'servers/mysql/data.new');
    mkdirSync(halfMade, { recursive: true });
    writeFileSync(join(halfMade, 'ibdata1'), 'cut short');
    await (await startServers({ dataDir })).stop();
  });

  test('the servers are private, and stop when told', async () => {
    const servers = await start({ dataDir });
    expect(statSync(join(dataDir, 'servers')).mode & 0o777).toBe(0o700);
    expect(
      await sql(servers, 'SELECT @@skip_networking AS noTcp, @@innodb_flush_log_at_trx_commit AS durable'),
    ).toEqual([{ noTcp: 1, durable: 1 }]);
    expect(await redis(servers, 'INFO', 'server')).toMatch(/^tcp_port:0\b/m);
    await expect(startServers({ dataDir })).rejects.toMatchObject({ code: 'data-dir-in-use' });

    await servers.stop();
    expect(['mysql', 'redis'].map((kind) => startTimeOf(pidOf(dataDir, kind)))).toEqual([
      undefined,
      undefined,
    ]);
  });

  test('a commit survives a kill, and both come back at the same address', async () => {
    const servers = await start({ dataDir });
    await sql(servers, 'CREATE DATABASE kept');
    await sql(servers, 'CREATE TABLE kept.numbers (n INT)');
    await sql(servers, 'INSERT INTO kept.numbers VALUES (7)');

    await Promise.all([servers.mysql.kill(), servers.redis.kill()]);
    await expect(sql(servers, 'SELECT 1')).rejects.toMatchObject({ code: 'ECONNREFUSED' });
    await expect(redis(servers, 'PING')).rejects.toThrow();

    await Promise.all([servers.mysql.start(), servers.redis.start()]);
    expect(await sql(servers, 'SELECT n FROM kept.numbers')).toEqual([{ n: 7 }]);
    expect(await redis(servers, 'PING')).toBe('PONG');
  });

  test('a hung server left by a killed owner is replaced', async () => {
    const owner = await startOwner({ dataDir });
    const leftover = pidOf(dataDir, 'mysql');
    process.kill(leftover, 'SIGSTOP');
    owner.kill('SIGKILL');
    await once(owner, 'exit');

    const servers = await start({ dataDir });
    expect(startTimeOf(leftover)).toBeUndefined();
    expect(await sql(servers, 'SELECT 1 AS one')).toEqual([{ one: 1 }]);
  });
});

test('a server outlives Ctrl-C, but not its owner', async () => {
  const dataDir = join(root, 'ctrl-c');
  const owner = await startOwner({ dataDir, mysql: false });
  process.kill(-owner.pid, 'SIGINT');
  await once(owner.stdout, 'data');
  const address = { redisUrl: join(dataDir, 'servers/redis/redis.sock') };
  expect(await redis(address, 'INFO', 'server')).toContain(`process_id:${pidOf(dataDir, 'redis')}`);

  owner.kill('SIGKILL');
  await eventually(() => startTimeOf(pidOf(dataDir, 'redis')) === undefined);
});

test('a server that dies unasked is started again', async () => {
  const [dataDir, said] = [join(root, 'crash'), []];
  const servers = await start({ dataDir, mysql: false, say: (line) => said.push(line) });
  process.kill(pidOf(dataDir, 'redis'), 'SIGKILL');

  await eventually(() => said.length > 0);
  expect(said).toEqual([expect.stringContaining('stopped (SIGKILL); starting it again')]);
  await eventually(() => redis(servers, 'PING').catch(() => false));
});

test("a process that has inherited a dead server's pid is left alone", async () => {
  const dataDir = join(root, 'recycled');
  const bystander = spawn('cat', { detached: true });
  cleanUps.push(() => bystander.kill());
  mkdirSync(join(dataDir, 'servers/redis'), { recursive: true });
  writeFileSync(
    join(dataDir, 'servers/redis/process'),
    `${bystander.pid} ${startTimeOf(process.pid)}-earlier`,
  );

  await start({ dataDir, mysql: false });
  expect(startTimeOf(bystander.pid)).toBeDefined();
});

test('a server that will not start is reported with its log, and frees the folder', async () => {
  const dataDir = join(root, 'damaged');
  const dump = join(dataDir, 'servers/redis/dump.rdb');
  mkdirSync(join(dump, '..'), { recursive: true });
  writeFileSync(dump, 'this is no database');
  await expect(startServers({ dataDir, mysql: false })).rejects.toMatchObject({
    code: 'server-failed',
    message: expect.stringMatching(/did not start \(exit code 1\)[^]*Wrong signature/),
  });

  rmSync(dump);
  expect(await redis(await start({ dataDir, mysql: false }), 'PING')).toBe('PONG');
});
