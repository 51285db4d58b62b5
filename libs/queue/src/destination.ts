import type { QueueConfig } from '@landq/config';
import { type Destination, type Ending, rejection } from '@landq/contracts';
import { withoutCredentials } from '@landq/git';
import type { RequestRow } from '@landq/storage';
import type { Repository } from '@landq/worker';

/** A new password, or another spelling of the URL's end, does not make it another repository. */
export const repoOf = (config: QueueConfig): string =>
  withoutCredentials(config.repo).replace(/(\.git)?\/*$/, '');

/** Where the queue lands now. `target` is the target's full ref. */
export const destinationOf = (repository: Repository, target: string): Destination => ({
  repo: repoOf(repository.config),
  target: target.replace('refs/heads/', ''),
});

/** A row from before destinations were stored has none, and fits any. */
export const sameDestination = (a: Destination | null, b: Destination | null): boolean =>
  a === null || b === null || (a.repo === b.repo && a.target === b.target);

export const describeDestination = ({ repo, target }: Destination): string => `${target} of ${repo}`;

export const queueRemoved = (queue: string): Ending =>
  rejection('invalid', `The queue ${queue} was renamed or removed from the config. Submit it again.`);

/** The ending for a request that was accepted for another place than the one where the queue now lands. */
export function misdirection(
  repository: Repository,
  { destination }: Pick<RequestRow, 'destination'>,
  target: string,
): Ending | undefined {
  if (repository.retired) return queueRemoved(repository.queue);
  const present = destinationOf(repository, target);
  if (destination === null || sameDestination(destination, present)) return undefined;
  return rejection(
    'invalid',
    `It was accepted for ${describeDestination(destination)}, but the queue now lands on ${describeDestination(present)}. If it belongs there, submit it again.`,
  );
}
