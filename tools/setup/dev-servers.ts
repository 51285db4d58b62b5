import { once } from 'node:events';
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { UserError } from '@landq/faults';
import { startServers } from '@landq/servers';

const root = join(__dirname, '..', '..');
const envFile = join(root, '.env.local');

/** Replaces the servers' lines in the file that Nx loads for every task, and keeps the developer's own. */
function setUrls(lines: string[]): void {
  const present = existsSync(envFile) ? readFileSync(envFile, 'utf8').split('\n') : [];
  const kept = present.filter((line) => !/^LANDQ_(MYSQL|REDIS)_URL=/.test(line));
  const text = [kept.join('\n').trim(), ...lines].filter(Boolean).join('\n');
  if (text) writeFileSync(envFile, `${text}\n`, { mode: 0o600 });
  else rmSync(envFile, { force: true });
}

async function main(): Promise<void> {
  const servers = await startServers({ dataDir: join(root, '.landq'), say: console.error });
  // npm and tsx pass on a Ctrl-C that the terminal has sent already, so the listeners must outlast the first.
  const stopping = new AbortController();
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => stopping.abort());

  setUrls([`LANDQ_MYSQL_URL=${servers.mysqlUrl}`, `LANDQ_REDIS_URL=${servers.redisUrl}`]);
  console.log('MySQL and Redis are up, and `nx serve` finds them through .env.local. Ctrl-C stops them.');
  await once(stopping.signal, 'abort');
  setUrls([]);
  await servers.stop();
}

main().catch((error: unknown) => {
  console.error(error instanceof UserError ? error.message : error);
  process.exit(1);
});
