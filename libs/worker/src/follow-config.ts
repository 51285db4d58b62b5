import { parseConfig } from '@landq/config';
import { CHANNELS } from '@landq/contracts';
import { attemptEach, messageOf } from '@landq/faults';
import { every, type Stop } from '@landq/platform-consume';
import { type ConfigRow, findConfigInForce } from '@landq/storage';
import pLimit from 'p-limit';
import type { Context, Service } from './app';
import { noteIfFileAgrees } from './config-file';
import type { QueueContexts } from './queue-contexts';

const POLL_MS = 1_000;

/** Runs `services`, and starts them again whenever another version of the config comes into force. */
export async function followConfig(
  context: Context,
  queueContexts: QueueContexts,
  services: Service[],
  textInForce: string,
): Promise<Stop> {
  const { db, log, settings } = context;
  let text = textInForce;
  let running: Stop[] = [];
  let unstarted = services;
  /** Timers of an older config that are still finishing a round. */
  let stopping: Promise<unknown> = Promise.resolve();

  async function stopRunning(): Promise<void> {
    for (const stop of running.splice(0).reverse()) await stop();
  }

  async function adopt({ version, source, text: newText }: ConfigRow): Promise<void> {
    const config = parseConfig(newText, settings.configFile);
    await noteIfFileAgrees(db, settings, { config, version });
    await queueContexts.open(config);
    // The object is changed in place, since every copy of the context shares it.
    Object.assign(
      context.config,
      { agents: undefined, maxJobs: undefined, publicUrl: undefined, signIn: undefined },
      config,
    );
    text = newText;
    log.warn({ version, source }, 'another config has come into force');
    // A timer may be waiting for a remote that hangs, which must not hold up the new ones.
    stopping = Promise.allSettled([stopping, ...running.map((stop) => stop())]);
    running = [];
    unstarted = services;
  }

  async function check(): Promise<void> {
    const stored = await findConfigInForce(db);
    if (stored && stored.text !== text) await adopt(stored);
    // A service that cannot start under the new config, as for want of a secret, is tried again at the next check.
    await attemptEach(unstarted, async (service) => {
      running.push(await service(context));
      unstarted = unstarted.filter((other) => other !== service);
    });
  }

  try {
    for (const service of services) running.push(await service(context));
  } catch (error) {
    await stopRunning();
    throw error;
  }
  unstarted = [];
  const oneAtATime = pLimit(1);
  const stopChecking = every(POLL_MS, 'following the config', log, () => oneAtATime(check));
  const unlisten = context.bus.listen(CHANNELS.config, () => {
    oneAtATime(check).catch((error: unknown) =>
      log.debug({ fault: messageOf(error) }, 'the next poll will try the new config again'),
    );
  });
  return async () => {
    unlisten();
    await stopChecking();
    await oneAtATime(() => undefined);
    await stopRunning();
    await stopping;
  };
}
