import { buildJobsOf, rulesOf } from '@landq/config';
import { isFailure } from '@landq/contracts';
import { coveredBy, sharedScope } from '@landq/planner';
import type { JobOwner, JobResult } from '@landq/runs';
import { getBuild, listBatchesInLine } from '@landq/storage';
import type { QueueContext } from '@landq/worker';
import { endBuildJob, isBare, signalJob } from './jobs';
import { observeTarget } from './observe-target';
import { targetBranch } from './pulls';
import { countFlakes } from './tests/flakes';
import { candidateOf } from './tries/candidate';

/** The line as the owner of jobs: they are those of its builds and its tries. */
export function buildsOf(queueContext: QueueContext): JobOwner {
  const { queue, config } = queueContext;
  return {
    kind: 'build',
    queueContext,
    configs: buildJobsOf(config),
    targetBranch: () => targetBranch(queueContext),
    fetchCommits: async ({ build }) =>
      candidateOf(queueContext, await getBuild(queueContext.db, queue, build)),
    beforeEnd: (result) => refreshTargetBeforeBlame(queueContext, result),
    async end(locked, job, result) {
      await endBuildJob(locked, job, result, config);
      // The flakes of any other job are counted when it lands.
      if (result.tests && isBare(job)) await countFlakes(locked, config, job);
    },
    async countWaiting(sql, { batches, covers, tryN }) {
      if (tryN !== null) return 0;
      const rules = rulesOf(config.build);
      const line = await listBatchesInLine(sql, queue, Number.MAX_SAFE_INTEGER);
      return line.filter(
        ({ n, scopes }) => n >= (batches.at(-1) ?? 0) && sharedScope(coveredBy(rules, scopes), covers),
      ).length;
    },
    async noteProgress({ tx }, job) {
      if (job.status === 'running') await signalJob(tx, job);
    },
  };
}

/** Reads the remote before a result that could blame a change, since nobody may be blamed on an outdated target. */
async function refreshTargetBeforeBlame(queueContext: QueueContext, { status }: JobResult): Promise<void> {
  if (!isFailure(status) && status !== 'conflict') return;
  // If the remote is down, the result is still worth recording.
  await observeTarget(queueContext).catch(() => undefined);
}
