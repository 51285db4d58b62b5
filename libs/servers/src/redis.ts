import { rm } from 'node:fs/promises';
import { connect } from 'node:net';
import { join } from 'node:path';
import { shortSafePath } from './folders';
import type { Program } from './programs';
import type { ServerSpec } from './server';

export async function redisSpec(program: Program, folder: string): Promise<ServerSpec> {
  const socket = join(await shortSafePath(folder), 'redis.sock');
  const settings = {
    port: '0',
    unixsocket: socket,
    unixsocketperm: '700',
    // Redis saves nothing to disk. All state is in MySQL, and the sweep adds lost jobs again.
    save: '',
    appendonly: 'no',
    // Delayed jobs wake on Redis's timer, which by default ticks only every 100 ms.
    hz: '100',
  };
  return {
    name: program.product,
    url: `redis://localhost?path=${encodeURIComponent(socket)}`,
    command: {
      file: program.file,
      args: Object.entries(settings).flatMap(([name, value]) => [`--${name}`, value]),
      env: program.env,
    },
    prepare: () => rm(socket, { force: true }),
    isReady: () => isReady(socket),
  };
}

// Redis listens before it has finished starting, so only a reply to PING shows that it is ready.
function isReady(socketPath: string): Promise<boolean> {
  return new Promise((resolve) => {
    const socket = connect(socketPath, () => socket.write('PING\r\n')).setTimeout(5_000);
    socket.once('data', (reply) => resolve(reply.toString().startsWith('+PONG')));
    for (const event of ['data', 'error', 'timeout']) socket.on(event, () => socket.destroy());
    socket.once('close', () => resolve(false));
  });
}
