import { targetBranch } from '@landq/queue';
import type { RunOwner, RunResult } from '@landq/runs';
import {
  getCommit,
  getValidation,
  hashOf,
  listSpentValidationBranches,
  type LockedQueue,
  updateValidation,
} from '@landq/storage';
import { loadStovepipe, type VerifiedRepository } from './locked';
import { endValidation } from './verdicts';

/** Stovepipe as the owner of runs: they are its validations. */
export function validationsOf(repository: VerifiedRepository): RunOwner {
  const { db, queue, config } = repository;
  return {
    kind: 'validation',
    repository,
    ci: config.verify,
    settings: hashOf(config.verify),
    targetBranch: () => targetBranch(repository),
    async end(locked, n, result) {
      const status = (await givesNoVerdict(locked, n, result)) ? 'lost' : result.status;
      await endValidation(await loadStovepipe(locked, config), n, { ...result, status });
    },
    async noteProgress({ tx }, n, url) {
      const run = await getValidation(tx, queue, n);
      if (url && run.endedAt === null) await updateValidation(tx, run, { url });
    },
    listSpentBranches: () => listSpentValidationBranches(db, queue),
  };
}

/** A verdict never changes, so when CI has not said that the commit is bad, the commit is validated again. */
async function givesNoVerdict({ tx, queue }: LockedQueue, n: number, result: RunResult): Promise<boolean> {
  if (!result.inconclusive) return false;
  if (result.status === 'timed-out') return true;
  // On the target's own commit, a skipped or cancelled check may belong to a workflow that the target's push started.
  // The next validation gets a stand-in commit, where it can only be its own.
  const run = await getValidation(tx, queue, n);
  return run.headSha === (await getCommit(tx, queue, run.commitN)).sha;
}
