import { isFailure } from '@landq/contracts';
import { coversAll } from '@landq/planner';
import { isBare } from '@landq/queue';
import { type BuildRow, type BuildSubject, listBuildsOfTree } from '@landq/storage';
import type { QueueContext } from '@landq/worker';
import { hasForksCode } from './job';

/** Finds a passed build that has already tested everything that this one would. */
export async function earlierPass(
  queueContext: QueueContext,
  build: BuildRow,
  { tree, baseTree, settings }: BuildSubject,
): Promise<BuildRow | undefined> {
  // The bare target is built to learn whether CI works now, which no earlier pass can tell.
  if (isBare(build)) return undefined;
  const { db, queue } = queueContext;
  const sameTree = (await listBuildsOfTree(db, queue, tree)).filter((other) => other.settings === settings);
  // A tree that has both passed and failed proves nothing.
  if (sameTree.some(({ status }) => isFailure(status))) return undefined;

  // A command may test only what differs from its base, so the base must match too.
  const anyBase = baseTree === tree;
  const passes = sameTree.filter(
    (other) =>
      other.status === 'passed' &&
      coversAll(other.covers, build.covers) &&
      (anyBase || other.baseTree === baseTree),
  );
  // A fork's build had no secrets, so the tests that need them may have been skipped.
  for (const pass of passes) if (!(await hasForksCode(queueContext, pass))) return pass;
  return undefined;
}
