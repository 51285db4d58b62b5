import { join, resolve } from 'node:path';
import { killOrphan } from './child-process';
import { privateFolder } from './folders';
import { providePrograms } from './install/provide';
import { lockOrThrow } from './lock';
import { mysqlSpec, productThatMade } from './mysql';
import type { Kind } from './programs';
import { redisSpec } from './redis';
import { type Say, Server } from './server';

export interface ServerOptions {
  dataDir: string;
  mysql?: boolean;
  redis?: boolean;
  /** This is called with a line of text for each install and restart. */
  say?: Say;
  /** The environment from which PATH and the LANDQ_ settings are read. The default is `process.env`. */
  env?: NodeJS.ProcessEnv;
}

export interface ServerControl {
  /** Kills the server with SIGKILL. It stays down until `start` is called. */
  kill(): Promise<void>;
  /** Starts the server again, at the same address and on the same data, and resolves when it is ready. */
  start(): Promise<void>;
}

export interface Servers {
  mysqlUrl?: string;
  redisUrl?: string;
  mysql?: ServerControl;
  redis?: ServerControl;
  stop(): Promise<void>;
}

const SPECS = { mysql: mysqlSpec, redis: redisSpec };

/** Starts private servers on the data folder. They stop with `stop`, or when this process ends. */
export async function startServers(options: ServerOptions): Promise<Servers> {
  const { dataDir, say = () => undefined, env = process.env } = options;
  const kinds = (['mysql', 'redis'] as const).filter((kind) => options[kind] !== false);
  if (kinds.length === 0) return { stop: () => Promise.resolve() };

  const root = await privateFolder(join(dataDir, 'servers'));
  const lock = await lockOrThrow(join(root, 'lock'), `The data folder ${resolve(dataDir)}`);
  const running: Server[] = [];
  const servers: Servers = {
    async stop() {
      await Promise.all(running.map((server) => server.stop()));
      await lock.release();
    },
  };

  try {
    const requirementFor = async (kind: Kind) => ({ kind, product: await productThatMade(join(root, kind)) });
    const programs = await providePrograms(await Promise.all(kinds.map(requirementFor)), env, say);
    for (const program of programs) {
      const folder = await privateFolder(join(root, program.kind));
      await killOrphan(folder);
      const spec = await SPECS[program.kind](program, folder);
      const server = new Server(spec, folder, say);
      running.push(server);
      servers[program.kind] = server;
      servers[`${program.kind}Url`] = spec.url;
    }
    await Promise.all(running.map((server) => server.start()));
    return servers;
  } catch (error) {
    await servers.stop();
    throw error;
  }
}
