import { setTimeout as delay } from 'node:timers/promises';
import { configOfJob, formatDuration, type JobConfig } from '@landq/config';
import {
  type Check,
  checksNamed,
  expecting,
  describeFailedCheck,
  type Finding,
  type Forge,
  ForgeFault,
  hasPattern,
  ok,
  problem,
  quoted,
  type Tally,
  tally,
} from '@landq/forges';
import { listStartedJobs, type StartedJob, updateJob } from '@landq/storage';
import { startOnBranch } from '../branch';
import { isOverdue } from '../deadline';
import { isBeingRepeated } from '../history';
import { logWriterFor } from '../logs';
import { noVerdict } from '../no-verdict';
import { finishJob, type JobOwner, type JobResult, type ReadyJob, withOwnerLock } from '../job';
import type { Runner } from '../runner';
import { updateIfQueued } from '../settle';
import { finishWithReports } from '../tests/posted';
import { passOnPull } from './pull-checks';
import { askForReruns, failureRepeatedBy, rerunsFor, unfinishedReruns } from './reruns';

const PROBE_POLL_MS = 1_000;

/** Pushes the commit to a branch, and reads the named statuses and check runs from the forge. */
export const checksRunner = (names: string[]): Runner => ({
  usesExecutor: false,
  runsLocally: false,
  usesBranches: true,
  usesForge: true,

  async start(owner, job) {
    const pass = await passOnPull(names, owner, job);
    if (pass) return finishJob(owner, job, pass);
    if (await startAsRerun(names, owner, job)) return;
    // Checks belong to a commit and not to a branch, so earlier ones would be taken for this build's.
    await startOnBranch(owner, job, { useStandIn: await job.mayHaveOtherChecks() });
  },

  // Only a successful read can time a job out, so nobody is blamed while the forge is down.
  async watch(owner, job) {
    const result = await resultOf(names, owner, job);
    if (!result) return;
    const forge = await owner.queueContext.forge();
    const mayRerun =
      result.status === 'failed' &&
      (await rerunsFor(forge, job.headSha, (await readChecks(names, owner, job)).failed));
    if (result.status !== 'passed' && !mayRerun) await cancelUnlessShared(owner, job);
    await finishWithReports(owner, job, result);
    // The run's other jobs go on if a repeat will need their results.
    if (mayRerun && !(await isBeingRepeated(owner.queueContext.db, job)))
      await cancelUnlessShared(owner, job);
  },

  async stop(owner, job) {
    const stillWorking =
      (await cancelUnlessShared(owner, job)) || (await readChecks(names, owner, job)).pending.length > 0;
    if (!stillWorking || isOverdue(job)) await finishJob(owner, job, { status: 'cancelled' });
  },

  async probe(ci, forge, branch, sha) {
    const finding = await awaitFirstReports(names, ci, forge, branch, sha);
    await cancelWorkflows(forge, branch);
    return finding;
  },
});

/** Returns false if the job must start on a branch of its own. */
async function startAsRerun(names: string[], owner: JobOwner, job: ReadyJob): Promise<boolean> {
  const before = await failureRepeatedBy(owner.queueContext, job);
  if (!before?.headSha || before.settings !== job.ci.settings) return false;
  const { ref, headSha, baseSha } = before;
  const { failed } = await readChecks(names, owner, { headSha });
  const workflowReruns = await rerunsFor(await owner.queueContext.forge(), headSha, failed);
  if (!workflowReruns) return false;
  const taken = { ref, refOnRemote: true, headSha, baseSha, workflowReruns };
  await withOwnerLock(owner, (locked) =>
    updateIfQueued(locked, job, { ...taken, status: 'running', deadline: locked.now + job.ci.timeout }),
  );
  return true;
}

/** A job has no branch only if another kind of runner started it, before the config changed. */
const branchOf = ({ ref }: StartedJob): string | undefined => ref?.replace('refs/heads/', '');

async function readChecks(
  names: string[],
  { queueContext }: JobOwner,
  { headSha }: Pick<StartedJob, 'headSha'>,
): Promise<Tally> {
  // If the job was cancelled during its push, the forge may never have seen the commit.
  const checks = await (await queueContext.forge()).checks(headSha).catch(expecting(422));
  return tally(checks ?? [], checksNamed(names), queueContext.config.forge?.allowSkipped ?? []);
}

/** Returns nothing if landq may not read them. */
const activeWorkflows = async (forge: Forge, branch: string | undefined): Promise<number[] | undefined> =>
  branch === undefined
    ? []
    : (await forge.workflowRuns({ branch }))?.filter(({ isActive }) => isActive).map(({ id }) => id);

/** Returns whether any workflow was still running on the branch. */
async function cancelWorkflows(forge: Forge, branch: string | undefined): Promise<boolean> {
  const workflows = (await activeWorkflows(forge, branch)) ?? [];
  for (const workflow of workflows) await forge.cancelRun(workflow).catch(expecting(403));
  return workflows.length > 0;
}

/** The workflows of a branch serve every job of its build, so they go on for as long as another job runs. */
async function cancelUnlessShared({ kind, queueContext }: JobOwner, job: StartedJob): Promise<boolean> {
  const running =
    job.name === null ? [] : await listStartedJobs(queueContext.db, kind, job.queue, ['running']);
  if (running.some(({ n, ref }) => n !== job.n && ref === job.ref)) return false;
  return cancelWorkflows(await queueContext.forge(), branchOf(job));
}

async function storeLogOf(check: Check, owner: JobOwner, job: StartedJob): Promise<void> {
  const forge = await owner.queueContext.forge();
  // The job's log is optional, since it may have expired or be on a host that landq cannot reach.
  const text = (check.job && (await forge.jobLog(check.job).catch(() => ''))) || check.summary;
  const log = logWriterFor(owner.queueContext.db, job);
  if (text) log.write(Buffer.from(`${text.trimEnd()}\n`));
  await log.flush();
}

/** Returns nothing while the checks are still worth waiting for. */
async function resultOf(names: string[], owner: JobOwner, job: StartedJob): Promise<JobResult | undefined> {
  const { queueContext, configs } = owner;
  const ci = configOfJob(configs, job);
  if (job.settings !== ci?.settings) return { status: 'lost', detail: 'the build settings changed' };

  // The runs are read before the checks, so that a check which is read afterwards is of the attempt that was seen to end.
  const forge = await queueContext.forge();
  const reruns = await unfinishedReruns(forge, job);
  const { failed, missing, passed, ...rest } = await readChecks(names, owner, job);
  const spent = failed.filter((check) => reruns.some(({ suite }) => suite === check.suite));
  const pending = [...rest.pending, ...spent];
  const [failure] = failed.filter((check) => !spent.includes(check));
  if (!failure && spent.length > 0 && !(await askForReruns(forge, job)))
    return noVerdict('GitHub refused to rerun the failed jobs');
  if (failure?.state === 'cancelled')
    return { ...noVerdict(describeFailedCheck(failure)), url: failure.url ?? null };
  if (failure) {
    await storeLogOf(failure, owner, job);
    const doubt = failure.state === 'skipped' ? 'skipped' : undefined;
    return { status: 'failed', detail: describeFailedCheck(failure), url: failure.url ?? null, doubt };
  }
  const url = [...pending, ...passed][0]?.url ?? null;
  if (pending.length + missing.length === 0 && (await hasAllReported(names, owner, job)))
    return { status: 'passed', url };
  if (url !== job.url) await updateJob(queueContext.db, job, { url });

  const age = Date.now() - (job.startedAt ?? job.createdAt);
  const late = (checks: string[], verb: string, limitMs: number): JobResult =>
    noVerdict(
      `the check ${quoted(checks)} did not ${verb} on ${branchOf(job)} within ${formatDuration(limitMs)}`,
    );
  if (missing.length > 0 && age > ci.startTimeout && (await willNeverStart(names, owner, job))) {
    return late(missing, 'start', ci.startTimeout);
  }
  const awaited = [...pending.map(({ name }) => name), ...missing];
  return age > ci.timeout ? late(awaited.length > 0 ? awaited : names, 'finish', ci.timeout) : undefined;
}

async function hasAllReported(names: string[], owner: JobOwner, job: StartedJob): Promise<boolean> {
  if (!hasPattern(names)) return true;
  const workflows = await activeWorkflows(await owner.queueContext.forge(), branchOf(job));
  if (!workflows)
    throw new ForgeFault(
      `landq may not read the Actions runs, so it cannot tell whether ${quoted(names)} has more checks to come`,
    );
  if (workflows.length > 0) return false;
  // The last job may have started and finished since the checks were read.
  const { failed, pending } = await readChecks(names, owner, job);
  return failed.length + pending.length === 0;
}

async function willNeverStart(names: string[], owner: JobOwner, job: StartedJob): Promise<boolean> {
  // GitHub Actions creates a job's check only once the jobs that it needs are done.
  if ((await activeWorkflows(await owner.queueContext.forge(), branchOf(job)))?.length !== 0) return false;
  // The last job may have started and finished since the checks were read.
  return (await readChecks(names, owner, job)).missing.length > 0;
}

async function awaitFirstReports(
  names: string[],
  { startTimeout, timeout }: JobConfig,
  forge: Forge,
  branch: string,
  sha: string,
): Promise<Finding> {
  console.error(`Waiting up to ${formatDuration(startTimeout)} for ${quoted(names)} to start on ${branch}.`);
  for (const began = Date.now(); ; await delay(PROBE_POLL_MS)) {
    // The workflows are read first, because a job that needs others has no check until they are done.
    const stillWorking = Boolean((await activeWorkflows(forge, branch))?.length);
    const seen = await forge.checks(sha);
    const { missing } = tally(seen, checksNamed(names), []);
    if (missing.length === 0) return ok('ci', `${quoted(names)} started on ${branch}.`);
    if (Date.now() - began < (stillWorking ? timeout : startTimeout)) continue;

    const fix =
      seen.length > 0
        ? `What did report there: ${quoted(seen.map(({ name }) => name))}. Put the right names in build.checks.`
        : 'Make CI run on pushes to landq/**, with no filter on paths, and report a status.';
    return problem('ci', `${quoted(missing)} did not start on ${branch}.`, fix);
  }
}
