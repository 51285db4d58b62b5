import { type Check, expecting, type Forge, type WorkflowRun } from '@landq/forges';
import type { JobRow } from '@landq/storage';
import { runsOnSameTree } from '../history';
import type { JobContext } from '../job';

// A repeat of a job on GitHub Actions takes over the branch of the run that failed, and reruns only its failed jobs.

type Reruns = NonNullable<JobRow['workflowReruns']>;

/** The run that this job repeats after a failure or a suspected flake, unless GitHub has refused a rerun of its tree. */
export async function failureRepeatedBy({ db }: JobContext, job: JobRow): Promise<JobRow | undefined> {
  if (!job.repeats.retry && !job.repeats.flake) return undefined;
  const earlier = (await runsOnSameTree(db, job)).filter(({ n }) => n < job.n);
  if (earlier.some(({ status, workflowReruns }) => status === 'lost' && workflowReruns)) return undefined;
  const last = earlier.findLast(({ batches }) => batches.join() === job.batches.join());
  return last?.status === 'failed' && last.ref ? last : undefined;
}

/** Returns nothing unless every one of the failed checks is a job of a workflow run. */
export async function rerunsFor(forge: Forge, sha: string, failed: Check[]): Promise<Reruns | undefined> {
  if (failed.length === 0 || failed.some(({ job }) => job === undefined)) return undefined;
  const runs = (await forge.workflowRuns({ sha })) ?? [];
  const own = runs.filter(({ suite }) => failed.some((check) => check.suite === suite));
  const isWhole = failed.every((check) => own.some(({ suite }) => suite === check.suite));
  return isWhole ? own.map(({ id, attempt }) => ({ run: id, attempt })) : undefined;
}

/** The runs whose rerun has not ended, so that their failed checks may be those of the attempt before. */
export async function unfinishedReruns(
  forge: Forge,
  { workflowReruns, headSha }: JobRow,
): Promise<WorkflowRun[]> {
  const runs = workflowReruns && headSha ? await forge.workflowRuns({ sha: headSha }) : [];
  return (runs ?? []).filter(({ id, attempt, isActive }) =>
    workflowReruns?.some((failed) => failed.run === id && (isActive || attempt <= failed.attempt)),
  );
}

/** GitHub reruns a run only once all its jobs have ended. Returns false if it refuses even then. */
export async function askForReruns(forge: Forge, job: JobRow): Promise<boolean> {
  const due = async (): Promise<number[]> =>
    (await unfinishedReruns(forge, job)).filter(({ isActive }) => !isActive).map(({ id }) => id);
  for (const run of await due()) {
    const isTaken = await forge.rerunFailedJobs(run).then(() => true, expecting(403, 404, 409, 422));
    // Someone else may have asked just before.
    if (!isTaken && (await due()).includes(run)) return false;
  }
  return true;
}
