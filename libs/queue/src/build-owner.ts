import { isFailure } from '@landq/contracts';
import { sharedScope } from '@landq/planner';
import { historyAmong, type RunIdentity, type RunOwner } from '@landq/runs';
import {
  getBuild,
  listBatchesInLine,
  listBuildsOfTree,
  listSpentBuildBranches,
  statusOfRun,
  updateBuild,
  withQueueLock,
} from '@landq/storage';
import type { QueueContext } from '@landq/worker';
import { type BuildResult, endBuild, isBare, signalBuild } from './builds';
import { observeTarget } from './observe-target';
import { targetBranch } from './pulls';
import { countFlakes } from './tests/flakes';

/** The line as the owner of runs: they are its builds. */
export function buildsOf(queueContext: QueueContext): RunOwner {
  const { db, queue, config, settings } = queueContext;
  return {
    kind: 'build',
    queueContext,
    ci: config.build,
    settings,
    targetBranch: () => targetBranch(queueContext),
    beforeEnd: (result) => refreshTargetBeforeBlame(queueContext, result),
    async end(locked, n, result) {
      await endBuild(locked, n, result, config.build.retries);
      // The flakes of any other build are counted when it lands.
      if (result.tests && isBare(await getBuild(locked.tx, queue, n)))
        await countFlakes(locked, config, { kind: 'build', queue, n });
    },
    async historyOf(sql, n) {
      const build = await getBuild(sql, queue, n);
      return historyAmong(build, build.tree === null ? [] : await listBuildsOfTree(sql, queue, build.tree));
    },
    async countWaiting(sql, n) {
      const { batches, covers, tryN } = await getBuild(sql, queue, n);
      if (tryN !== null) return 0;
      const line = await listBatchesInLine(sql, queue, Number.MAX_SAFE_INTEGER);
      return line.filter((batch) => batch.n >= (batches.at(-1) ?? 0) && sharedScope(batch.scopes, covers))
        .length;
    },
    async noteProgress({ tx }, n, url) {
      const build = await getBuild(tx, queue, n);
      if (build.status !== 'running') return;
      if (url) await updateBuild(tx, build, { url });
      await signalBuild(tx, build);
    },
    listSpentBranches: () => listSpentBuildBranches(db, queue),
  };
}

/** Reads the remote before a result that could blame a change, since nobody may be blamed on an outdated target. */
async function refreshTargetBeforeBlame(queueContext: QueueContext, { status }: BuildResult): Promise<void> {
  if (!isFailure(status) && status !== 'conflict') return;
  // If the remote is down, the result is still worth recording.
  await observeTarget(queueContext).catch(() => undefined);
}

/** Ends a build that never reached a runner, such as one whose candidate conflicts or has passed before. */
export async function endBuildWithoutRun(
  queueContext: QueueContext,
  { n, createdAt }: RunIdentity,
  result: BuildResult,
): Promise<void> {
  const { db, queue } = queueContext;
  await refreshTargetBeforeBlame(queueContext, result);
  await withQueueLock(db, queue, async (locked) => {
    if (await statusOfRun(locked.tx, { kind: 'build', queue, n }, createdAt))
      await endBuild(locked, n, result);
  });
}
