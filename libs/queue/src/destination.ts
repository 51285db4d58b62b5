import { type Destination, type Ending, rejection } from '@landq/contracts';
import { canonicalUrl } from '@landq/git';
import type { RequestRow } from '@landq/storage';
import type { QueueContext } from '@landq/worker';

/** Where the queue lands now. `target` is the target's full ref. */
export const destinationOf = (queueContext: QueueContext, target: string): Destination => ({
  repo: canonicalUrl(queueContext.config.repo),
  target: target.replace('refs/heads/', ''),
});

export const sameDestination = (a: Destination, b: Destination | null): boolean =>
  a.repo === b?.repo && a.target === b.target;

export const describeDestination = ({ repo, target }: Destination): string => `${target} of ${repo}`;

export const queueRemoved = (queue: string): Ending =>
  rejection('invalid', `The queue ${queue} was renamed or removed from the config. Submit it again.`);

/** The ending for a request that was accepted for another place than the one where the queue now lands. */
export function misdirection(
  queueContext: QueueContext,
  { destination }: Pick<RequestRow, 'destination'>,
  target: string,
): Ending | undefined {
  if (queueContext.retired) return queueRemoved(queueContext.queue);
  const present = destinationOf(queueContext, target);
  if (sameDestination(destination, present)) return undefined;
  return rejection(
    'invalid',
    `It was accepted for ${describeDestination(destination)}, but the queue now lands on ${describeDestination(present)}. If it belongs there, submit it again.`,
  );
}
