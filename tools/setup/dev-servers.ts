import { once } from 'node:events';
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { UserError } from '@landq/faults';
import { git } from '@landq/git';
import { startServers } from '@landq/servers';

const root = join(__dirname, '..', '..');
const dataDir = join(root, '.landq');
const envFile = join(root, '.env.local');

/** Replaces this script's lines in the file that Nx loads for every task, and keeps the developer's own. */
function setOwnLines(lines: string[]): void {
  const present = existsSync(envFile) ? readFileSync(envFile, 'utf8').split('\n') : [];
  const kept = present.filter((line) => !/^LANDQ_((MYSQL|REDIS)_URL=|CONFIG=\.landq)/.test(line));
  const text = [kept.join('\n').trim(), ...lines].filter(Boolean).join('\n');
  if (text) writeFileSync(envFile, `${text}\n`, { mode: 0o600 });
  else rmSync(envFile, { force: true });
}

/** Without a landq.yaml, the apps get a queue on a scratch copy of this repository. */
async function configLines(): Promise<string[]> {
  if (existsSync(join(root, 'landq.yaml'))) return [];
  const scratch = join(dataDir, 'scratch.git');
  if (!existsSync(scratch)) await git(['clone', '--quiet', '--bare', root, scratch]);
  const config =
    'queues:\n  main:\n    repo: scratch.git\n    build:\n      command: sleep 5; test ! -e BAD\n';
  if (!existsSync(join(dataDir, 'dev.yaml'))) writeFileSync(join(dataDir, 'dev.yaml'), config);
  return ['LANDQ_CONFIG=.landq/dev.yaml'];
}

async function main(): Promise<void> {
  const servers = await startServers({ dataDir, say: console.error });
  // npm and tsx pass on a Ctrl-C that the terminal has sent already, so the listeners must outlast the first.
  const stopping = new AbortController();
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => stopping.abort());

  const urls = [`LANDQ_MYSQL_URL=${servers.mysqlUrl}`, `LANDQ_REDIS_URL=${servers.redisUrl}`];
  setOwnLines([...urls, ...(await configLines())]);
  console.log('MySQL and Redis are up, and `nx serve` finds them through .env.local. Ctrl-C stops them.');
  await once(stopping.signal, 'abort');
  setOwnLines([]);
  await servers.stop();
}

main().catch((error: unknown) => {
  console.error(error instanceof UserError ? error.message : error);
  process.exit(1);
});
