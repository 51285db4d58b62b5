import { messageOf, UserError } from '@landq/faults';
import { secretIn } from '@landq/forges';
import { every, type Stop } from '@landq/platform-consume';
import { type ForgeRepository, hasForge } from '@landq/queue';
import { forgeStates, queues } from '@landq/storage';
import type { Context, Service } from '@landq/worker';
import { holdingLease } from './lease';
import { fullRound, tellingRound } from './round';

/** The least time between two updates of a comment, so that a burst of events costs one write. */
const TELL_MS = 500;

function requireSecret({ queue, config: { forge } }: ForgeRepository): void {
  try {
    secretIn(process.env, String(forge.app?.privateKeyEnv ?? forge.tokenEnv));
  } catch (error) {
    throw new UserError('bad-setting', `The queue ${queue} cannot reach its forge: ${messageOf(error)}.`);
  }
}

async function watch(repository: ForgeRepository, context: Context): Promise<Stop[]> {
  const { db, queue, config } = repository;
  const log = context.log.child({ queue });
  // Forges tell time in whole seconds.
  const now = Math.floor(Date.now() / 1000) * 1000;
  await db.insertOnce('INSERT INTO forge_states (queue, began_at, read_up_to) VALUES (?)', [
    [queue, now, now],
  ]);

  let first = true;
  async function poll(): Promise<void> {
    const { polledAt } = await forgeStates.get(db, queue);
    // Another replica, or a webhook, may just have done it.
    if (!first && Date.now() - polledAt < config.pollInterval / 2) return;
    first = false;
    await holdingLease(repository, () => fullRound(repository, { ...context, log }));
  }

  let told: number | undefined;
  async function tell(): Promise<void> {
    const { lastEvent } = await queues.get(db, queue);
    if (lastEvent === told) return;
    // What fails here is left to the next poll.
    told = lastEvent;
    await holdingLease(repository, () => tellingRound(repository, { ...context, log }));
  }
  return [
    every(config.pollInterval, 'reading the forge', log, poll),
    every(TELL_MS, 'telling the forge', log, tell),
  ];
}

export const watchForges: Service = async (context) => {
  const repositories = context.repositories.filter(hasForge);
  repositories.forEach(requireSecret);
  const stops = (await Promise.all(repositories.map((repository) => watch(repository, context)))).flat();
  return async () => void (await Promise.all(stops.map((stop) => stop())));
};
