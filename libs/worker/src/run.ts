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
export async function drain({ stop, context }: Hosted): Promise<void> {
  context.log.info('draining');
  const late = delay(DRAIN_MS, 'late', { ref: false });
  if ((await Promise.race([stop(), late])) === 'late') context.log.warn('stopping with work still in hand');
}

async function whenReachable(log: Logger, start: () => Promise<Hosted>): Promise<Hosted> {
  for (let lastFault: string | undefined; ; await delay(RECONNECT_MS)) {
    try {
      return await start();
    } catch (error) {
      if (!(error instanceof TransientFault)) throw error;
      if (error.message !== lastFault) log.warn({ fault: error.message }, 'waiting for the servers');
      lastFault = error.message;
    }
  }
}

async function serve(app: App): Promise<void> {
  const settings = readSettings(process.env);
  const config = readConfigFile(settings.configFile);
  const log = createLog(app.name, settings);
  const hosted = await whenReachable(log, () => hostApps([app], settings, config, log));
  const stopped = stopSignal();
  const address = hosted.context.addresses.get(app.name) ?? hosted.context.addresses.get('health');
  console.log(address ? `landq ${app.name} listening on ${address}` : `landq ${app.name} is running`);
  await stopped;
  await drain(hosted);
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
