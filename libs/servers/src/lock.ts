import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { readdir, rename, rm } from 'node:fs/promises';
import { connect, createServer } from 'node:net';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { UserError } from '@landq/faults';
import { plainPath, privateFolder } from './folders';

export interface Lock {
  release(): Promise<void>;
}

const TRIES = 6;

export function lockDataDir(dataDir: string): Promise<Lock> {
  return lockOrRefuse(join(dataDir, 'lock'), `The data folder ${resolve(dataDir)}`);
}

export async function lockOrRefuse(folder: string, what: string): Promise<Lock> {
  const result = await tryLock(folder);
  if ('release' in result) return result;
  throw new UserError(
    'data-dir-in-use',
    `${what} is in use by another landq (process ${result.heldBy}). Stop that one, or use another data folder.`,
  );
}

/**
 * Each contender listens on a socket of its own in the folder, and holds the lock if no other answers.
 * The kernel closes a dead holder's socket, so there is no time-out to wait for and no pid to trust.
 */
export async function tryLock(path: string): Promise<Lock | { heldBy: number }> {
  const folder = await plainPath(await privateFolder(path));
  for (let tries = 1; ; tries++) {
    const name = `${process.pid}-${randomBytes(4).toString('hex')}`;
    const claim = await listenAs(folder, name);
    const rival = await liveRival(folder, name);
    if (!rival) return claim;

    await claim.release();
    if (tries === TRIES) return { heldBy: parseInt(rival, 10) };
    // Two that arrive together both step back; the jitter lets one through.
    await sleep(Math.random() * 40);
  }
}

async function listenAs(folder: string, name: string): Promise<Lock> {
  const server = createServer((socket) => socket.destroy()).unref();
  // Hidden until it listens, or a rival could clear it away as dead.
  await once(server.listen(join(folder, `.${name}`)), 'listening');
  await rename(join(folder, `.${name}`), join(folder, name));
  return {
    async release() {
      server.close();
      await rm(join(folder, name), { force: true });
    },
  };
}

async function liveRival(folder: string, own: string): Promise<string | undefined> {
  for (const name of await readdir(folder)) {
    if (name === own || name.startsWith('.')) continue;
    if (await isListening(join(folder, name))) return name;
    await rm(join(folder, name), { force: true });
  }
  return undefined;
}

function isListening(socketPath: string): Promise<boolean> {
  return new Promise((resolve) => {
    const socket = connect(socketPath, () => {
      socket.destroy();
      resolve(true);
    });
    // EAGAIN is a full backlog: someone listens, but is not accepting just now.
    socket.on('error', (error: NodeJS.ErrnoException) => resolve(error.code === 'EAGAIN'));
  });
}
