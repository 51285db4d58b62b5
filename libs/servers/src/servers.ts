import { join, resolve } from 'node:path';
import { privateFolder } from './folders';
import { providePrograms } from './install/provide';
import { lockOrRefuse } from './lock';
import { mysqlRecipe, productThatMade } from './mysql';
import type { Kind } from './programs';
import { redisRecipe } from './redis';
import { Server, type Say } from './server';
import { endLeftover } from './tethered';

export interface ServerOptions {
  dataDir: string;
  mysql?: boolean;
  redis?: boolean;
  /** Hears of installs and restarts. */
  say?: Say;
  /** Where PATH and the LANDQ_ settings are read; the process's own by default. */
  env?: NodeJS.ProcessEnv;
}

export interface ServerControl {
  /** SIGKILL. The server stays down until `start`. */
  kill(): Promise<void>;
  /** Resolves once it answers, at the same address and on the same data. */
  start(): Promise<void>;
}

export interface Servers {
  mysqlUrl?: string;
  redisUrl?: string;
  mysql?: ServerControl;
  redis?: ServerControl;
  stop(): Promise<void>;
}

const RECIPES = { mysql: mysqlRecipe, redis: redisRecipe };

/** Starts private servers on the data folder. They stop with `stop`, or when this process ends. */
export async function startServers(options: ServerOptions): Promise<Servers> {
  const { dataDir, say = () => undefined, env = process.env } = options;
  const kinds = (['mysql', 'redis'] as const).filter((kind) => options[kind] !== false);
  if (kinds.length === 0) return { stop: () => Promise.resolve() };

  const root = await privateFolder(join(dataDir, 'servers'));
  const lock = await lockOrRefuse(join(root, 'lock'), `The data folder ${resolve(dataDir)}`);
  const running: Server[] = [];
  const servers: Servers = {
    async stop() {
      await Promise.all(running.map((server) => server.stop()));
      await lock.release();
    },
  };

  try {
    const needOf = async (kind: Kind) => ({ kind, product: await productThatMade(join(root, kind)) });
    const programs = await providePrograms(await Promise.all(kinds.map(needOf)), env, say);
    for (const program of programs) {
      const folder = await privateFolder(join(root, program.kind));
      await endLeftover(folder);
      const recipe = await RECIPES[program.kind](program, folder);
      const server = new Server(recipe, folder, say);
      running.push(server);
      servers[program.kind] = server;
      servers[`${program.kind}Url`] = recipe.url;
    }
    await Promise.all(running.map((server) => server.start()));
    return servers;
  } catch (error) {
    await servers.stop();
    throw error;
  }
}
