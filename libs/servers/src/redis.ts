import { rm } from 'node:fs/promises';
import { connect } from 'node:net';
import { join } from 'node:path';
import { plainPath } from './folders';
import type { Program } from './programs';
import type { Recipe } from './server';

export async function redisRecipe(program: Program, folder: string): Promise<Recipe> {
  const socket = join(await plainPath(folder), 'redis.sock');
  const settings = {
    port: '0',
    unixsocket: socket,
    unixsocketperm: '700',
    // MySQL is the truth, and the sweep refills an empty Redis.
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
    answers: () => answers(socket),
  };
}

// Redis listens before it has finished starting, so a connection alone proves nothing.
function answers(socketPath: string): Promise<boolean> {
  return new Promise((resolve) => {
    const socket = connect(socketPath, () => socket.write('PING\r\n')).setTimeout(5_000);
    socket.once('data', (reply) => resolve(reply.toString().startsWith('+PONG')));
    for (const event of ['data', 'error', 'timeout']) socket.on(event, () => socket.destroy());
    socket.once('close', () => resolve(false));
  });
}
