import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { readdir, rename, rm } from 'node:fs/promises';
import { connect, createServer } from 'node:net';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { UserError } from '@landq/faults';
import { privateFolder, shortSafePath } from './folders';

export interface Lock {
  release(): Promise<void>;
}

const TRIES = 6;

export function lockDataDir(dataDir: string): Promise<Lock> {
  return lockOrThrow(join(dataDir, 'lock'), `The data folder ${resolve(dataDir)}`);
}

export async function lockOrThrow(folder: string, what: string): Promise<Lock> {
  const result = await tryLock(folder);
  if ('release' in result) return result;
  throw new UserError(
    'data-dir-in-use',
    `${what} is in use by another landq (process ${result.heldBy}). Stop that one, or use another data folder.`,
  );
}

/**
 * A process that wants the lock listens on its own socket in the folder. It has the lock if no other socket
 * there accepts a connection. The kernel closes the socket when its process dies, which frees the lock at once.
 */
export async function tryLock(path: string): Promise<Lock | { heldBy: number }> {
  const folder = await shortSafePath(await privateFolder(path));
  for (let tries = 1; ; tries++) {
    const name = `${process.pid}-${randomBytes(4).toString('hex')}`;
    const claim = await listenAs(folder, name);
    const otherHolder = await findOtherHolder(folder, name);
    if (!otherHolder) return claim;

    await claim.release();
    if (tries === TRIES) return { heldBy: parseInt(otherHolder, 10) };
    // Two processes that try at the same moment both give up. A random delay lets one of them win next time.
    await sleep(Math.random() * 40);
  }
}

async function listenAs(folder: string, name: string): Promise<Lock> {
  const server = createServer((socket) => socket.destroy()).unref();
  // The socket has a hidden name until it listens. Otherwise another process could delete it as stale.
  await once(server.listen(join(folder, `.${name}`)), 'listening');
  await rename(join(folder, `.${name}`), join(folder, name));
  return {
    async release() {
      server.close();
      await rm(join(folder, name), { force: true });
    },
  };
}

async function findOtherHolder(folder: string, own: string): Promise<string | undefined> {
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
    // EAGAIN means that a process is listening, but its backlog of connections is full.
    socket.on('error', (error: NodeJS.ErrnoException) => resolve(error.code === 'EAGAIN'));
  });
}
