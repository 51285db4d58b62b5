import { isFailure } from '@landq/contracts';
import { coversAll } from '@landq/planner';
import { type BuildRow, builds } from '@landq/storage';
import type { Repository } from '@landq/worker';
import type { Subject } from './start-build';

/** A passed build that already says all that this one would. */
export async function earlierPass(
  { db, queue, config }: Repository,
  build: BuildRow,
  { tree, baseTree, settings }: Subject,
): Promise<BuildRow | undefined> {
  const sameTree = await builds.select(db, 'WHERE queue = ? AND tree = ? AND settings = ? ORDER BY n', [
    queue,
    tree,
    settings,
  ]);
  // A tree that has both passed and failed proves nothing.
  if (sameTree.some(({ status, rerun }) => isFailure(status) && rerun >= config.build.retries))
    return undefined;

  // A command may test only what differs from its base, so a pass from another base says less.
  const anyBase = build.vouches === 0 || baseTree === tree;
  return sameTree.find(
    (other) =>
      other.status === 'passed' &&
      coversAll(other.covers, build.covers) &&
      (anyBase || other.baseTree === baseTree),
  );
}
