import { messageOf, UserError } from '@landq/faults';
import { credentialOf, readSecret } from '@landq/forges';
import { every, type Stop } from '@landq/platform-consume';
import { type ForgeContext, hasForge } from '@landq/queue';
import { createForgeState, getForgeState } from '@landq/storage';
import { type Context, pulseOf, type Service } from '@landq/worker';
import { withForgeLease } from './lease';
import { fullRound, writeRound } from './round';

/** The least time between two updates of a comment, so that a burst of events costs one write. */
const WRITE_MS = 500;

/** While webhooks arrive, polling only has to find what they lost, so it is this many times slower. */
const SLOWDOWN = 12;
const HOOKS_TRUSTED_MS = 3_600_000;

function requireSecret({ queue, config: { forge } }: ForgeContext): void {
  try {
    readSecret(credentialOf(forge), process.env);
  } catch (error) {
    throw new UserError('bad-setting', `The queue ${queue} cannot reach its forge: ${messageOf(error)}.`);
  }
}

async function watch(queueContext: ForgeContext, context: Context): Promise<Stop[]> {
  const { db, queue, config } = queueContext;
  const log = context.log.child({ queue });
  // The forges' timestamps are in whole seconds.
  const now = Math.floor(Date.now() / 1000) * 1000;
  await createForgeState(db, queue, now);

  let first = true;
  async function poll(): Promise<void> {
    const { polledAt, hookedAt, fault } = await getForgeState(db, queue);
    const isHooked = fault === null && Date.now() - (hookedAt ?? 0) < HOOKS_TRUSTED_MS;
    // Another replica, or a webhook, may just have done it.
    if (!first && Date.now() - polledAt < config.pollInterval * ((isHooked ? SLOWDOWN : 1) - 0.5)) return;
    first = false;
    await withForgeLease(queueContext, (leased) => fullRound(leased, { ...context, log }));
  }

  let reportedEvent: number | undefined;
  async function write(): Promise<void> {
    const { lastEvent } = await pulseOf(queueContext);
    if (lastEvent === reportedEvent) return;
    // What fails here is left to the next poll.
    reportedEvent = lastEvent;
    await withForgeLease(queueContext, (leased) => writeRound(leased, { ...context, log }));
  }
  return [
    every(config.pollInterval, 'reading the forge', log, poll),
    every(WRITE_MS, 'writing to the forge', log, write),
  ];
}

export const watchForges: Service = async (context) => {
  const queueContexts = context.queueContexts.filter(hasForge);
  queueContexts.forEach(requireSecret);
  const stops = (await Promise.all(queueContexts.map((queueContext) => watch(queueContext, context)))).flat();
  return async () => void (await Promise.all(stops.map((stop) => stop())));
};
