import { mkdir } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import type { Config } from '@landq/config';
import { migrate, openDatabase } from '@landq/database';
import { TransientFault, UserError } from '@landq/faults';
import { consume, openBus, type Stop } from '@landq/platform-consume';
import { createQueues, migrations } from '@landq/storage';
import { closeWorkArea, SetupStore } from '@landq/workspaces';
import { destination, type Logger, pino } from 'pino';
import { collectDefaultMetrics, Histogram, Registry } from 'prom-client';
import { type App, type Context, queueTimer } from './app';
import { healthServer } from './health';
import { openRepository } from './repository';
import type { Settings } from './settings';
import { openWorkspaceHost } from './workspaces';

export interface Hosted {
  context: Context;
  /** Lets the work in progress finish, then closes everything. */
  stop: Stop;
}

const tidyClones = queueTimer('tidying the clone', 10 * 60_000, ({ clone }) => clone.tidy());

/** Logs go to stderr, so that stdout holds only what a script reads. */
export const createLog = (name: string, { logLevel }: Settings): Logger =>
  pino({ name, level: logLevel }, destination({ fd: 2, sync: true }));

async function openContext(
  settings: Settings,
  config: Config,
  log: Logger,
  stops: Stop[],
  stopping: AbortSignal,
): Promise<Context> {
  if (!settings.mysqlUrl || !settings.redisUrl) {
    throw new UserError(
      'bad-setting',
      'Set LANDQ_MYSQL_URL and LANDQ_REDIS_URL: a worker starts no servers.',
    );
  }
  const db = await openDatabase(settings.mysqlUrl);
  stops.push(db.close);
  await migrate(db, migrations);
  await createQueues(db, Object.keys(config.queues));
  const bus = await openBus(db, settings.redisUrl, log);
  stops.push(bus.close);

  const dataDir = resolve(settings.dataDir);
  await mkdir(dataDir, { recursive: true, mode: 0o700 });
  const workspaces = await openWorkspaceHost(settings, config);
  stops.push(() => closeWorkArea(workspaces.area));
  const setupStore = new SetupStore(join(dataDir, 'setups'), settings.setupCacheMb * 1024 * 1024);
  const host = { db, cacheDir: join(dataDir, 'clones'), workspaces, setupStore };
  const repositories = Object.entries(config.queues).map(([name, queue]) =>
    openRepository(name, queue, host),
  );
  stops.push(async () => void (await Promise.all(repositories.map(({ analyser }) => analyser.close()))));

  const repository: Context['repository'] = (queue) => {
    const found = repositories.find((known) => known.queue === queue);
    if (!found) throw new TransientFault(`the queue ${queue} is not in this worker's config`);
    return found;
  };
  const metrics = new Registry();
  collectDefaultMetrics({ register: metrics });
  return {
    db,
    bus,
    log,
    config,
    settings,
    metrics,
    repositories,
    repository,
    stopping,
    addresses: new Map(),
  };
}

function startControllers(apps: App[], context: Context): Stop {
  const handled = new Histogram({
    name: 'landq_message_seconds',
    help: 'Time spent on a delivery, by topic and outcome',
    labelNames: ['topic', 'outcome'],
    registers: [context.metrics],
  });
  const stops = apps
    .flatMap(({ controllers }) => controllers)
    .map((controller) =>
      consume(controller, context, context.bus, {
        sweepMs: context.settings.sweepMs,
        observe: (topic, outcome, seconds) => handled.observe({ topic, outcome }, seconds),
      }),
    );
  return async () => void (await Promise.all(stops.map((stop) => stop())));
}

/** Runs apps in this process. They share connections and caches, and still talk only by publishing. */
export async function hostApps(
  apps: App[],
  settings: Settings,
  config: Config,
  log: Logger,
): Promise<Hosted> {
  const stops: Stop[] = [];
  const shutdown = new AbortController();
  async function stop(): Promise<void> {
    shutdown.abort();
    for (let last = stops.pop(); last; last = stops.pop()) {
      await last().catch((error: unknown) => log.warn({ err: error }, 'a part did not stop cleanly'));
    }
  }

  try {
    const context = await openContext(settings, config, log, stops, shutdown.signal);
    const services = [tidyClones, ...apps.flatMap((app) => app.services ?? [])];
    if (settings.healthPort !== undefined) services.push(healthServer(settings.healthPort));
    for (const service of services) stops.push(await service(context));
    stops.push(startControllers(apps, context));
    return { context, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}
