import { validationPlanned } from '@landq/contracts';
import { TransientFault } from '@landq/faults';
import { isEvery, type Reach } from '@landq/planner';
import { listScopesFor, reachOf } from '@landq/queue';
import { addJobs, awaitsJobs, jobsToStart, type ReadyBuild, startJobs, withJobs } from '@landq/runs';
import { findBuild, findChangesBySha, listBuildsOfTree, updateBuild } from '@landq/storage';
import {
  advance,
  asValidation,
  listValidations,
  type ValidationRow,
  validationsOf,
  type VerifiedContext,
  withStovepipe,
} from '@landq/stovepipe';
import { defineEffect } from '@landq/worker';
import { noticeHead } from './notice';
import { verified } from './verified';

/** What has changed since the last green commit, unless the validation names its own scopes. */
async function scopesOf(
  queueContext: VerifiedContext,
  { covers, baseSha, targetSha: sha }: ValidationRow,
): Promise<Reach> {
  const { verify } = queueContext.config;
  const diff = { target: sha, from: baseSha ?? sha, to: sha };
  if (!covers) return reachOf(queueContext, verify, diff);
  return {
    scopes: covers,
    listed: isEvery(covers) ? await listScopesFor(queueContext, verify, diff) : undefined,
  };
}

async function fetchCommits(
  queueContext: VerifiedContext,
  { baseSha, targetSha: sha }: ValidationRow,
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
  { n, commitN, targetSha: sha }: ValidationRow,
): Promise<boolean> {
  if ((await listValidations(db, queue, commitN, commitN)).some((other) => other.n !== n)) return true;
  const builds = await withJobs(db, await listBuildsOfTree(db, queue, await clone.treeOf(sha)));
  if (builds.some(({ jobs }) => jobs.some(({ ref, headSha }) => ref !== null && headSha === sha)))
    return true;
  return (await findChangesBySha(db, queue, [sha])).length > 0;
}

/** Describes a validation for the runners of its jobs. */
const readyBuildOf = (queueContext: VerifiedContext, run: ValidationRow): ReadyBuild => ({
  buildName: `verify-${run.n}`,
  headSha: run.targetSha,
  baseSha: run.baseSha,
  targetSha: run.targetSha,
  announcedByBranch: false,
  confirmsFailure: run.purpose !== 'head',
  hasForksCode: async () => false,
  mayHaveOtherChecks: () => wasSeenByCi(queueContext, run),
});

/** Gives a new validation its jobs, and slots to those that may start. */
async function planJobs(queueContext: VerifiedContext, run: ValidationRow): Promise<void> {
  await fetchCommits(queueContext, run);
  const reach = await scopesOf(queueContext, run);
  await withStovepipe(queueContext, async (stovepipe) => {
    const { locked, config } = stovepipe;
    if (!(await awaitsJobs(locked, run))) return;
    await addJobs(locked, run, config.verify, reach);
    await advance(stovepipe);
  });
}

/** A validation that ended as an error is delivered again when its dead letter is redriven. Its commit gets a new one. */
const validateAgain = (queueContext: VerifiedContext, run: ValidationRow): Promise<void> =>
  withStovepipe(queueContext, async (stovepipe) => {
    await updateBuild(stovepipe.locked.tx, run, {
      status: 'lost',
      detail: run.detail ?? 'landq could not start it',
    });
    await advance(stovepipe);
  });

/** Hands the jobs of a planned validation to the runners that `verify` names. */
export const startValidation = defineEffect(
  validationPlanned,
  async ({ queue, validation: n, job }, context) => {
    const queueContext = verified(context, queue);
    const found = await findBuild(context.db, queue, n, 'validation');
    if (!found) return;
    const run = asValidation(found);
    if (run.endedAt !== null) {
      // A repeat may have taken over the job that could not be started.
      const failed = (await listValidations(context.db, queue, run.commitN, run.commitN)).find(
        (other) => other.status === 'error' && (other.n === n || other.jobs.includes(job ?? 0)),
      );
      if (failed) return validateAgain(queueContext, failed);
    } else if (run.jobs.length === 0) return planJobs(queueContext, run);

    const owner = validationsOf(queueContext);
    const jobs = await jobsToStart(owner, run, job);
    if (jobs.length === 0) return;
    await fetchCommits(queueContext, run);
    await startJobs(owner, readyBuildOf(queueContext, run), jobs, context);
  },
);
