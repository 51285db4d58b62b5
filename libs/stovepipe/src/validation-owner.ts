import { fingerprintOf } from '@landq/config';
import { countFlakes, targetBranch } from '@landq/queue';
import { historyAmong, type RunOwner, type RunResult } from '@landq/runs';
import {
  getCommit,
  getValidation,
  listSpentValidationBranches,
  listValidationsOf,
  type LockedQueue,
  updateValidation,
} from '@landq/storage';
import { loadStovepipe, type VerifiedContext } from './locked';
import { endValidation } from './verdicts';

/** Stovepipe as the owner of runs: they are its validations. */
export function validationsOf(queueContext: VerifiedContext): RunOwner {
  const { db, queue, config } = queueContext;
  return {
    kind: 'validation',
    queueContext,
    ci: config.verify,
    settings: fingerprintOf(config.verify),
    targetBranch: () => targetBranch(queueContext),
    async end(locked, n, result) {
      await endValidation(await loadStovepipe(locked, config), n, await resolveDoubt(locked, n, result));
      if (result.tests) await countFlakes(locked, config, { kind: 'validation', queue, n });
    },
    async historyOf(sql, n) {
      const run = await getValidation(sql, queue, n);
      return historyAmong(run, await listValidationsOf(sql, queue, run.commitN));
    },
    countWaiting: async () => 0,
    async noteProgress({ tx }, n, url) {
      const run = await getValidation(tx, queue, n);
      if (url && run.endedAt === null) await updateValidation(tx, run, { url });
    },
    listSpentBranches: () => listSpentValidationBranches(db, queue),
  };
}

/**
 * On the target's own commit, a skipped check may belong to a workflow that the target's push started. The next
 * validation gets a stand-in commit, whose checks can only be its own.
 */
async function resolveDoubt({ tx, queue }: LockedQueue, n: number, result: RunResult): Promise<RunResult> {
  if (result.doubt !== 'skipped') return result;
  const { commitN, headSha } = await getValidation(tx, queue, n);
  const isOnTarget = headSha === (await getCommit(tx, queue, commitN)).sha;
  return isOnTarget ? { ...result, status: 'lost' } : result;
}
