import { validationPlanned } from '@landq/contracts';
import { TransientFault } from '@landq/faults';
import { EVERY_SCOPE } from '@landq/planner';
import { type RunJob, runnerFor, settleUnpushedBranch } from '@landq/runs';
import {
  findChangesBySha,
  findValidation,
  getCommit,
  listBuildsOfTree,
  listValidationsOf,
  statusOfRun,
  updateValidation,
  type ValidationRow,
} from '@landq/storage';
import { advance, validationsOf, type VerifiedRepository, withStovepipe } from '@landq/stovepipe';
import { defineEffect } from '@landq/worker';
import { noticeHead } from './notice';
import { verified } from './verified';

/** The scopes that have changed since the last green commit, unless the validation names its own. */
async function scopesOf(
  { analyser }: VerifiedRepository,
  { covers, baseSha }: ValidationRow,
  sha: string,
): Promise<string[]> {
  if (covers) return covers;
  const affected = baseSha ? (await analyser.affected({ target: sha, from: baseSha, to: sha })).scopes : [];
  return affected.length > 0 ? affected : [EVERY_SCOPE];
}

async function fetchCommits(
  repository: VerifiedRepository,
  { baseSha }: ValidationRow,
  sha: string,
): Promise<void> {
  const gone = await repository.remote.fetch([{ sha }, { sha: baseSha ?? sha }]);
  if (gone.size === 0) return;
  // Noticing the rewrite cancels this validation.
  await noticeHead(repository);
  throw new TransientFault('the commit to validate has left the remote');
}

/** Whether CI has seen the commit in another validation, as a candidate or on its author's branch. */
async function wasSeenByCi(
  { db, queue, clone }: VerifiedRepository,
  run: ValidationRow,
  sha: string,
): Promise<boolean> {
  if ((await listValidationsOf(db, queue, run.commitN)).some(({ n }) => n !== run.n)) return true;
  const builds = await listBuildsOfTree(db, queue, await clone.treeOf(sha));
  if (builds.some(({ ref, headSha }) => ref !== null && headSha === sha)) return true;
  return (await findChangesBySha(db, queue, [sha])).length > 0;
}

/** Describes a validation for its runner. */
async function jobOf(repository: VerifiedRepository, run: ValidationRow, settings: string): Promise<RunJob> {
  const { queue, n, baseSha, createdAt } = run;
  // An earlier delivery may have put a stand-in commit in the validation's `headSha`.
  const { sha } = await getCommit(repository.db, queue, run.commitN);
  await fetchCommits(repository, run, sha);
  const covers = await scopesOf(repository, run, sha);
  return {
    n,
    name: `verify-${n}`,
    headSha: sha,
    baseSha,
    targetSha: sha,
    scopes: covers,
    createdAt,
    announcedByBranch: false,
    hasForksCode: async () => false,
    mayHaveOtherChecks: () => wasSeenByCi(repository, run, sha),
    async updateIfQueued({ tx, now }, changes) {
      if ((await statusOfRun(tx, { kind: 'validation', queue, n }, createdAt)) !== 'queued') return false;
      const startedAt = changes.status === 'running' ? now : null;
      await updateValidation(tx, run, { headSha: sha, covers, settings, startedAt, ...changes });
      return true;
    },
  };
}

/** A validation that ended as an error is delivered again when its dead letter is redriven. Its commit gets a new one. */
const validateAgain = (repository: VerifiedRepository, run: ValidationRow): Promise<void> =>
  withStovepipe(repository, async (stovepipe) => {
    await updateValidation(stovepipe.locked.tx, run, { status: 'lost' });
    await advance(stovepipe);
  });

/** Hands a planned validation to the runner that `verify` names. */
export const startValidation = defineEffect(validationPlanned, async ({ queue, validation: n }, context) => {
  const repository = verified(context, queue);
  const owner = validationsOf(repository);
  const run = await findValidation(context.db, queue, n);
  if (run?.status === 'error') return validateAgain(repository, run);
  if (run?.status === 'stopping') return settleUnpushedBranch(owner, run);
  if (run?.status !== 'queued') return;

  await runnerFor(owner.ci).start(owner, await jobOf(repository, run, owner.settings), context);
});
