import { configOfJob, verifyJobsOf } from '@landq/config';
import { countFlakes, targetBranch } from '@landq/queue';
import { endJob, type JobOwner, type JobResult } from '@landq/runs';
import { getBuild, type JobRow, type LockedQueue } from '@landq/storage';
import { loadStovepipe, type VerifiedContext } from './locked';
import { followValidations } from './verdicts';

/** Stovepipe as the owner of jobs: they are those of its validations. */
export function validationsOf(queueContext: VerifiedContext): JobOwner {
  const { config } = queueContext;
  const configs = verifyJobsOf(config);
  return {
    kind: 'validation',
    queueContext,
    configs,
    targetBranch: () => targetBranch(queueContext),
    fetchCommits: ({ headSha, baseSha }) =>
      queueContext.remote.fetch([headSha, baseSha].flatMap((sha) => (sha ? { sha } : []))),
    async end(locked, job, result) {
      const { builds } = await endJob(
        locked,
        job,
        await resolveDoubt(locked, job, result),
        configOfJob(configs, job)?.retries,
      );
      await followValidations(await loadStovepipe(locked, config), builds);
      if (result.tests) await countFlakes(locked, config, job);
    },
    countWaiting: async () => 0,
  };
}

/**
 * On the target's own commit, a skipped check may belong to a workflow that the target's push started. The next
 * validation gets a stand-in commit, whose checks can only be its own.
 */
async function resolveDoubt({ tx, queue }: LockedQueue, job: JobRow, result: JobResult): Promise<JobResult> {
  if (result.doubt !== 'skipped') return result;
  const { targetSha } = await getBuild(tx, queue, job.build, 'validation');
  return job.headSha === targetSha ? { ...result, status: 'lost' } : result;
}
