import { isFailure } from '@landq/contracts';
import { type BuildResult, builds, endBuild, onLine } from '@landq/storage';
import type { Repository } from './repository';
import { observeTarget } from './target';

/** Records a build's result, unless it has one. */
export async function recordResult(repository: Repository, n: number, result: BuildResult): Promise<void> {
  const { db, queue, config } = repository;
  if (isFailure(result.status) || result.status === 'conflict') {
    // Nobody may be blamed on a target that has moved on. If the remote is away, the result is still worth having.
    await observeTarget(repository).catch(() => undefined);
  }
  await onLine(db, queue, async (line) =>
    endBuild(line, await builds.get(line.tx, queue, n), result, config.build.retries),
  );
}
