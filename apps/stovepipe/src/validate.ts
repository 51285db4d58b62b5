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
import { advance, validationsOf, type VerifiedContext, withStovepipe } from '@landq/stovepipe';
import { defineEffect } from '@landq/worker';
import { noticeHead } from './notice';
import { verified } from './verified';

/** The scopes that have changed since the last green commit, unless the validation names its own. */
async function scopesOf(
  { analyser }: VerifiedContext,
  { covers, baseSha }: ValidationRow,
  sha: string,
): Promise<string[]> {
  if (covers) return covers;
  const affected = baseSha ? (await analyser.affected({ target: sha, from: baseSha, to: sha })).scopes : [];
  return affected.length > 0 ? affected : [EVERY_SCOPE];
}

async function fetchCommits(
  queueContext: VerifiedContext,
  { baseSha }: ValidationRow,
  sha: string,
): Promise<void> {
  const gone = await queueContext.remote.fetch([{ sha }, { sha: baseSha ?? sha }]);
  if (gone.size === 0) return;
  // Noticing the rewrite cancels this validation.
  await noticeHead(queueContext);
  throw new TransientFault('the commit to validate has left the remote');
}

/** Whether CI has seen the commit in another validation, as a candidate or on its author's branch. */
async function wasSeenByCi(
  { db, queue, clone }: VerifiedContext,
  run: ValidationRow,
  sha: string,
): Promise<boolean> {
  if ((await listValidationsOf(db, queue, run.commitN)).some(({ n }) => n !== run.n)) return true;
  const builds = await listBuildsOfTree(db, queue, await clone.treeOf(sha));
  if (builds.some(({ ref, headSha }) => ref !== null && headSha === sha)) return true;
  return (await findChangesBySha(db, queue, [sha])).length > 0;
}

/** Describes a validation for its runner. */
async function jobOf(queueContext: VerifiedContext, run: ValidationRow, settings: string): Promise<RunJob> {
  const { queue, n, baseSha, createdAt } = run;
  // An earlier delivery may have put a stand-in commit in the validation's `headSha`.
  const { sha } = await getCommit(queueContext.db, queue, run.commitN);
  await fetchCommits(queueContext, run, sha);
  const covers = await scopesOf(queueContext, run, sha);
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
    mayHaveOtherChecks: () => wasSeenByCi(queueContext, run, sha),
    async updateIfQueued({ tx, now }, changes) {
      if ((await statusOfRun(tx, { kind: 'validation', queue, n }, createdAt)) !== 'queued') return false;
      const startedAt = changes.status === 'running' ? now : null;
      await updateValidation(tx, run, { headSha: sha, covers, settings, startedAt, ...changes });
      return true;
    },
  };
}

/** A validation that ended as an error is delivered again when its dead letter is redriven. Its commit gets a new one. */
const validateAgain = (queueContext: VerifiedContext, run: ValidationRow): Promise<void> =>
  withStovepipe(queueContext, async (stovepipe) => {
    await updateValidation(stovepipe.locked.tx, run, { status: 'lost' });
    await advance(stovepipe);
  });

/** Hands a planned validation to the runner that `verify` names. */
export const startValidation = defineEffect(validationPlanned, async ({ queue, validation: n }, context) => {
  const queueContext = verified(context, queue);
  const owner = validationsOf(queueContext);
  const run = await findValidation(context.db, queue, n);
  if (run?.status === 'error') return validateAgain(queueContext, run);
  if (run?.status === 'stopping') return settleUnpushedBranch(owner, run);
  if (run?.status !== 'queued') return;

  await runnerFor(owner.ci).start(owner, await jobOf(queueContext, run, owner.settings), context);
});
