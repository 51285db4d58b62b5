import { resolveVariables } from '@landq/config';
import { type Ending, execute, type ExecutorPort, type Task, variablesFor } from '@landq/executor';
import { TransientFault } from '@landq/faults';
import { accessFor, downloadEnv, type Workspace } from '@landq/sandbox';
import { deleteArtifacts, storeArtifact } from '@landq/storage';
import { noVerdict } from './no-verdict';
import type { ReadyJob, JobOwner, JobResult } from './job';
import { judgeTests, triageOf } from './tests/judge';
import { testsToLeaveOut } from './tests/quarantined';

// This is the worker's side of the executor's port.

export async function checkOut(owner: JobOwner, job: ReadyJob): Promise<Workspace> {
  const { queueContext } = owner;
  const { ci } = job;
  const [missing] = resolveVariables(ci.env).missing;
  // Tests that lack a secret may skip themselves and pass.
  if (missing)
    throw new TransientFault(`the variable ${missing}, which "fromEnv" names, is not set for this worker`);
  return queueContext.checkouts.create({
    head: job.headSha,
    target: job.targetSha,
    branch: await owner.targetBranch(),
    others: job.baseSha ? [job.baseSha] : [],
    // A few tools fail on an overlay, and nobody may be blamed for that.
    isWhole: job.confirmsFailure,
    access: accessFor(queueContext.workspaces, ci, { isTrusted: !(await job.hasForksCode()) }),
  });
}

async function taskOf(command: string, owner: JobOwner, job: ReadyJob): Promise<Task> {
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

/** Has the executor run a job's command in its checkout, and judges the outcome by what the queue knows of its tests. */
export async function executeJob(
  command: string,
  owner: JobOwner,
  job: ReadyJob,
  checkout: Workspace,
  output: Pick<ExecutorPort, 'signal' | 'log' | 'sayWaitingFor'>,
): Promise<JobResult> {
  const { config, db, remote, setups, workspaces } = owner.queueContext;
  const task = await taskOf(command, owner, job);
  const { ending, tests } = await execute(task, checkout, {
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
  const result = resultOf(ending);
  if (!tests) return result;
  const listedIn = 'the file $LANDQ_QUARANTINED_TESTS';
  return judgeTests(owner, { ...tests, job, result, quarantined: task.quarantined, listedIn });
}
