import { TransientFault } from '@landq/faults';
import { hasVerify, type VerifiedContext } from '@landq/stovepipe';
import { type Context, type Service, timerForQueues } from '@landq/worker';

/** The fault is transient, since another replica may have a newer config. */
export function verified({ contextOf }: Context, queue: string): VerifiedContext {
  const found = contextOf(queue);
  if (!hasVerify(found))
    throw new TransientFault(`the queue ${queue} has no "verify" in this worker's config`);
  return found;
}

/** Starts a timer for each queue that has `verify`. By default it ticks as often as the target is polled. */
export const stovepipeTimer = (
  name: string,
  work: (queueContext: VerifiedContext, context: Context) => Promise<unknown>,
  intervalMs?: number,
): Service => timerForQueues(hasVerify, name, ({ config }) => intervalMs ?? config.verify.pollInterval, work);
