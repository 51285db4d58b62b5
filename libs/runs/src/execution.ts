import { type ResolvedVariables, resolveVariables } from '@landq/config';
import {
  type Ending,
  execute,
  type ExecutorPort,
  type Outcome,
  type Task,
  variablesFor,
} from '@landq/executor';
import { TransientFault } from '@landq/faults';
import { accessFor, type CandidateSpec, downloadEnv, type Workspace } from '@landq/sandbox';
import { deleteArtifacts, type JobRow, storeArtifact } from '@landq/storage';
import { noVerdict } from './no-verdict';
import type { ReadyJob, JobOwner, JobResult } from './job';
import { judgeTests, triageOf } from './tests/judge';
import { testsToLeaveOut } from './tests/quarantined';

// This is the worker's side of the executor's port.

/** A job's variables. It throws if a secret has no value, since tests that lack one may skip themselves and pass. */
export function requireVariables({ ci }: ReadyJob): ResolvedVariables {
  const variables = resolveVariables(ci.env);
  const [missing] = variables.missing;
  if (missing)
    throw new TransientFault(`the variable ${missing}, which "fromEnv" names, is not set for this worker`);
  return variables;
}

export const candidateSpecOf = async (owner: JobOwner, job: ReadyJob): Promise<CandidateSpec> => ({
  head: job.headSha,
  target: job.targetSha,
  branch: await owner.targetBranch(),
  others: job.baseSha ? [job.baseSha] : [],
});

export async function checkOut(owner: JobOwner, job: ReadyJob): Promise<Workspace> {
  const { checkouts, workspaces } = owner.queueContext;
  requireVariables(job);
  return checkouts.create({
    ...(await candidateSpecOf(owner, job)),
    // A few tools fail on an overlay, and nobody may be blamed for that.
    isWhole: job.confirmsFailure,
    access: accessFor(workspaces, job.ci, { isTrusted: !(await job.hasForksCode()) }),
  });
}

export async function taskOf(command: string, owner: JobOwner, job: ReadyJob): Promise<Task> {
  const { setup, submodules, lfs, reports, rerun, artifacts, timeout } = job.ci;
  const variables = variablesFor({
    ...job,
    build: job.buildName,
    job: job.name,
    shards: job.ci.rule?.shards,
  });
  const quarantined = await testsToLeaveOut(owner);
  return {
    command,
    setup,
    submodules,
    lfs,
    reports,
    rerun,
    artifacts,
    timeoutMs: timeout,
    variables,
    quarantined,
  };
}

function resultOf(ending: Ending): JobResult {
  switch (ending.status) {
    case 'stopped':
      return { status: 'lost' };
    case 'no-verdict':
      return noVerdict(ending.detail);
    case 'failed':
      return {
        status: 'failed',
        detail: ending.detail,
        doubt: ending.wasDisturbed ? 'outside-cause' : undefined,
      };
    default:
      return ending;
  }
}

/** Judges a task's outcome by what the queue knows of its tests. */
export async function judgeOutcome(
  owner: JobOwner,
  job: JobRow,
  { quarantined }: Task,
  { ending, tests }: Outcome,
): Promise<JobResult> {
  const result = resultOf(ending);
  if (!tests) return result;
  const listedIn = 'the file $LANDQ_QUARANTINED_TESTS';
  return judgeTests(owner, { ...tests, job, result, quarantined, listedIn });
}

/** Has the executor run a job's command in its checkout. */
export async function executeJob(
  command: string,
  owner: JobOwner,
  job: ReadyJob,
  checkout: Workspace,
  output: Pick<ExecutorPort, 'signal' | 'log' | 'sayWaitingFor'>,
): Promise<JobResult> {
  const { config, db, remote, setups, workspaces } = owner.queueContext;
  const task = await taskOf(command, owner, job);
  const outcome = await execute(task, checkout, {
    ...output,
    setups,
    async keepArtifacts(files) {
      // A worker that has lost its lease must store nothing, since the job's number may be another's by now.
      output.signal.throwIfAborted();
      await deleteArtifacts(db, job.queue, [job.n]);
      let count = 0;
      for await (const file of files) {
        output.signal.throwIfAborted();
        await storeArtifact(db, job, ++count, file);
      }
    },
    checkOut: () => checkOut(owner, job),
    downloadEnv: async () =>
      downloadEnv(
        checkout.access.isTrusted ? workspaces.userEnv : {},
        config.repo,
        await remote.authorization(),
      ),
    triage: (failed) => triageOf(owner, job, failed),
  });
  return judgeOutcome(owner, job, task, outcome);
}
