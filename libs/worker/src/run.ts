import { setTimeout as delay } from 'node:timers/promises';
import { messageOf, TransientFault, UserError } from '@landq/faults';
import type { Logger } from 'pino';
import type { App } from './app';
import { readConfigFile } from './config-file';
import { createLog, hostApps, type Hosted } from './host';
import { readSettings } from './settings';

const DRAIN_MS = 20_000;
const RECONNECT_MS = 500;

/** Resolves on the first signal to stop. */
export function stopSignal(): Promise<void> {
  return new Promise((resolve) => {
    for (const signal of ['SIGTERM', 'SIGINT', 'SIGHUP']) process.on(signal, () => resolve());
  });
}

/** Stops hosted apps. Work that hangs is abandoned, since it is stored and the next worker will resume it. */
async function drain({ stop, context }: Hosted): Promise<void> {
  context.log.info('draining');
  const late = delay(DRAIN_MS, 'late', { ref: false });
  if ((await Promise.race([stop(), late])) === 'late') context.log.warn('stopping with work still in hand');
}

async function whenReachable(
  log: Logger,
  start: () => Promise<Hosted>,
  signal?: AbortSignal,
): Promise<Hosted> {
  for (let lastFault: string | undefined; ; await delay(RECONNECT_MS, undefined, { signal })) {
    try {
      return await start();
    } catch (error) {
      if (!(error instanceof TransientFault)) throw error;
      if (error.message !== lastFault) log.warn({ fault: error.message }, 'waiting for the servers');
      lastFault = error.message;
    }
  }
}

/** Runs `work`, and then drains the apps. If a restore fences them off meanwhile, they start again on the restored data. */
export async function keepHosted<T>(
  first: Hosted,
  start: () => Promise<Hosted>,
  work: () => Promise<T>,
): Promise<T> {
  const { log } = first.context;
  const over = new AbortController();
  const done = work().finally(() => over.abort());
  const ended = done.catch(() => undefined);
  try {
    for (let hosted = first; ; hosted = await whenReachable(log, start, over.signal)) {
      await Promise.race([hosted.fenced, ended]);
      if (!over.signal.aborted) log.warn('the database has been restored, so the apps start again');
      await drain(hosted);
      if (over.signal.aborted) break;
    }
  } catch (error) {
    if (!over.signal.aborted) throw error;
  }
  return done;
}

async function serve(app: App): Promise<void> {
  const settings = readSettings(process.env);
  const config = readConfigFile(settings.configFile);
  const log = createLog(app.name, settings);
  const start = (): Promise<Hosted> => hostApps([app], settings, config, log);
  const hosted = await whenReachable(log, start);
  const stopped = stopSignal();
  const address = hosted.context.addresses.get(app.name) ?? hosted.context.addresses.get('health');
  console.log(address ? `landq ${app.name} listening on ${address}` : `landq ${app.name} is running`);
  await keepHosted(hosted, start, () => stopped);
}

/** The whole of a worker's `main.ts`. */
export function runWorker(app: App): void {
  serve(app).then(
    () => process.exit(0),
    (error: unknown) => {
      console.error(error instanceof UserError ? `landq ${app.name}: ${messageOf(error)}` : error);
      process.exit(error instanceof UserError ? 2 : 3);
    },
  );
}
