import { mkdir } from 'node:fs/promises';
import type { Config } from '@landq/config';
import { CHANNELS } from '@landq/contracts';
import { type Database, joinGeneration, migrate, openDatabase } from '@landq/database';
import { UserError } from '@landq/faults';
import { consume, openBus, type Stop } from '@landq/platform-consume';
import { migrations } from '@landq/storage';
import { closeWorkArea, openWorkArea } from '@landq/sandbox';
import { destination, type Logger, pino } from 'pino';
import { Histogram, Registry } from 'prom-client';
import { type App, type Context, queueTimer } from './app';
import { configAtStart } from './config-file';
import type { ConfigText } from './config-in-force';
import { followConfig } from './follow-config';
import { healthServer } from './health';
import { forgetPulses } from './pulse';
import { QueueContexts } from './queue-contexts';
import type { Settings } from './settings';
import { agentClonesDir } from './workspaces';

export interface Hosted {
  context: Context;
  /** Resolves once a restore has cut it off from the database. */
  fenced: Promise<void>;
  /** Lets the work in progress finish, then closes everything. */
  stop: Stop;
}

const tidyClones = queueTimer('tidying the clone', 10 * 60_000, ({ clone }) => clone.tidy());

/** Logs go to stderr, so that stdout holds only what a script reads. */
export const createLog = (name: string, { logLevel }: Settings): Logger =>
  pino({ name, level: logLevel }, destination({ fd: 2, sync: true }));

export const migrateDatabase = (db: Database, settings: Settings, config: Config): Promise<unknown> =>
  migrate(db, migrations, { ...settings, config, agentClonesDir: agentClonesDir(settings) });

async function openServers(
  settings: Settings,
  config: Config,
  log: Logger,
  stops: Stop[],
  onFenced: () => void,
): Promise<Pick<Context, 'db' | 'bus'>> {
  if (!settings.mysqlUrl || !settings.redisUrl) {
    throw new UserError(
      'bad-setting',
      'Set LANDQ_MYSQL_URL and LANDQ_REDIS_URL: a worker starts no servers.',
    );
  }
  const db = await openDatabase(settings.mysqlUrl);
  stops.push(db.close);
  await joinGeneration(db, onFenced);
  await migrateDatabase(db, settings, config);
  const bus = await openBus(db, settings.redisUrl, log);
  stops.push(bus.close);
  return { db, bus };
}

async function openQueueContexts(
  db: Database,
  settings: Settings,
  config: Config,
  stops: Stop[],
): Promise<QueueContexts> {
  const area = await openWorkArea(settings.workDir);
  stops.push(() => closeWorkArea(area));
  const queueContexts = new QueueContexts(db, settings, area);
  stops.push(() => queueContexts.close());
  await queueContexts.open(config);
  return queueContexts;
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
        countQueues: () => context.queueContexts.length,
        observe: (topic, outcome, seconds) => handled.observe({ topic, outcome }, seconds),
      }),
    );
  return async () => void (await Promise.all(stops.map((stop) => stop())));
}

/** Runs apps in this process. They share connections and caches, and still talk only by publishing. */
export async function hostApps(
  apps: App[],
  settings: Settings,
  file: ConfigText,
  log: Logger,
): Promise<Hosted> {
  const stops: Stop[] = [];
  const shutdown = new AbortController();
  let onFenced = (): void => undefined;
  const fenced = new Promise<void>((resolve) => (onFenced = resolve));
  async function stop(): Promise<void> {
    shutdown.abort();
    for (let last = stops.pop(); last; last = stops.pop()) {
      await last().catch((error: unknown) => log.warn({ err: error }, 'a part did not stop cleanly'));
    }
  }

  try {
    const { db, bus } = await openServers(settings, file.config, log, stops, onFenced);
    await mkdir(settings.dataDir, { recursive: true, mode: 0o700 });
    const inForce = await configAtStart(db, settings, file, log);
    const queueContexts = await openQueueContexts(db, settings, inForce.config, stops);
    const context: Context = {
      db,
      bus,
      log,
      settings,
      config: { ...inForce.config },
      metrics: new Registry(),
      queueContexts: queueContexts.configured,
      retiredContexts: queueContexts.retired,
      contextOf: queueContexts.named,
      stopping: shutdown.signal,
      addresses: new Map(),
    };

    const unlisten = bus.listen(CHANNELS.events, () => forgetPulses(db));
    stops.push(async () => unlisten());

    const services = [tidyClones, ...apps.flatMap((app) => app.services ?? [])];
    stops.push(await followConfig(context, queueContexts, services, inForce.text));
    const lasting = apps.flatMap((app) => app.lastingServices ?? []);
    if (settings.healthPort !== undefined) lasting.push(healthServer(settings.healthPort));
    for (const service of lasting) stops.push(await service(context));
    stops.push(startControllers(apps, context));
    return { context, fenced, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}
