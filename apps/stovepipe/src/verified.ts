import { TransientFault } from '@landq/faults';
import { withQueueLock } from '@landq/storage';
import { isVerified, openPipe, type Pipe, type Verified } from '@landq/stovepipe';
import { type Context, queueTimer, type Repository, type Service } from '@landq/worker';

export type VerifiedRepository = Repository & { config: Verified };

export const hasVerify = (repository: Repository): repository is VerifiedRepository =>
  isVerified(repository.config);

/** Another replica may have the newer config, so the message waits. */
export function verified({ repository }: Context, queue: string): VerifiedRepository {
  const found = repository(queue);
  if (!hasVerify(found))
    throw new TransientFault(`the queue ${queue} has no "verify" in this worker's config`);
  return found;
}

export const onPipe = <T>(
  { db, queue, config }: VerifiedRepository,
  work: (pipe: Pipe) => Promise<T>,
): Promise<T> => withQueueLock(db, queue, async (locked) => work(await openPipe(locked, config)));

/** A timer for each queue that has `verify`. By default it ticks as often as the target is polled. */
export function pipeTimer(
  name: string,
  work: (repository: VerifiedRepository, context: Context) => Promise<unknown>,
  intervalMs?: number,
): Service {
  const timer = queueTimer(
    name,
    ({ config }) => intervalMs ?? Number(config.verify?.pollInterval),
    (repository, context) => work(repository as VerifiedRepository, context),
  );
  return (context) => timer({ ...context, repositories: context.repositories.filter(hasVerify) });
}
