import { isFailure } from '@landq/contracts';
import { builds, withQueueLock } from '@landq/storage';
import type { Repository } from '@landq/worker';
import { type BuildResult, endBuild } from './builds';
import { observeTarget } from './observe-target';

/** Records a build's result, unless it has one. */
export async function recordResult(repository: Repository, n: number, result: BuildResult): Promise<void> {
  const { db, queue, config } = repository;
  if (isFailure(result.status) || result.status === 'conflict') {
    // Nobody may be blamed on a target that has moved on. If the remote is away, the result is still worth having.
    await observeTarget(repository).catch(() => undefined);
  }
  await withQueueLock(db, queue, async (locked) =>
    endBuild(locked, await builds.get(locked.tx, queue, n), result, config.build.retries),
  );
}
