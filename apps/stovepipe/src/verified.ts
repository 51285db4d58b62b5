import { PassingFault } from '@landq/faults';
import type { Repository } from '@landq/repository';
import { onLine } from '@landq/storage';
import { isVerified, openPipe, type Pipe, type Verified } from '@landq/verdicts';
import { type Context, queueTimer, type Service } from '@landq/worker';

export type VerifiedRepository = Repository & { config: Verified };

export const hasVerify = (repository: Repository): repository is VerifiedRepository =>
  isVerified(repository.config);

/** Another replica may have the newer config, so the message waits. */
export function verified({ repository }: Context, queue: string): VerifiedRepository {
  const found = repository(queue);
  if (!hasVerify(found)) throw new PassingFault(`the queue ${queue} has no "verify" in this worker's config`);
  return found;
}

export const onPipe = <T>(
  { db, queue, config }: VerifiedRepository,
  work: (pipe: Pipe) => Promise<T>,
): Promise<T> => onLine(db, queue, async (line) => work(await openPipe(line, config)));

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
