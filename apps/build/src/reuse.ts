import { isFailure } from '@landq/contracts';
import { coversAll, isChangedBy } from '@landq/planner';
import { hasExpired, isBare } from '@landq/queue';
import { jobThatRan, type ReadyJob, runsOnSameTree, specOfJob } from '@landq/runs';
import { type BuildRow, findBatches, findBuilds, type JobRow, listLatestAlikeJobs } from '@landq/storage';
import type { QueueContext } from '@landq/worker';
import { hasForksCode, type MadeBuild } from './subject';

/** Each comparison runs git, so only this many of a job's latest runs are looked at. */
const LATEST_RUNS = 20;

/**
 * The latest runs of a job for changes that did not land. Only those can have this content on another tree, since the
 * planner finds the runs of changes in flight by itself.
 */
async function runsForUnlandedChanges({ db, queue }: QueueContext, job: ReadyJob): Promise<JobRow[]> {
  if (!job.ci.rule || job.ci.rule.reads === 'tree') return [];
  const latest = await listLatestAlikeJobs(db, job, LATEST_RUNS);
  const heads = await findBatches(db, queue, [
    ...new Set(latest.flatMap(({ batches }) => batches.slice(-1))),
  ]);
  const dropped = heads.filter(({ state }) => state === 'dropped').map(({ n }) => n);
  return latest.filter(({ batches, tryN }) => tryN !== null || dropped.includes(batches.at(-1) ?? 0));
}

/** Whether what a job reads is the same at the heads of two builds, or at their bases. */
async function isSameIn(
  { clone, analyser }: QueueContext,
  job: ReadyJob,
  builds: [BuildRow, BuildRow],
  end: 'head' | 'base',
): Promise<boolean> {
  const { rule } = job.ci;
  const [a, b] = builds.map((build) => (end === 'head' ? build.tree : build.baseTree));
  if (a === b) return true;
  const [from, to] = builds.map((build) => (end === 'head' ? build.headSha : build.baseSha));
  if (!rule || !from || !to || !(await clone.commitNamed(from))) return false;
  const { scopes } = await analyser.affected({ target: job.targetSha, from, to });
  return !isChangedBy(rule, specOfJob(job), scopes);
}

/** Finds a job that really ran and passed, on everything that this one would. */
export async function earlierPass(
  queueContext: QueueContext,
  build: MadeBuild,
  job: ReadyJob,
): Promise<JobRow | undefined> {
  // These are run to learn something about the present, which no earlier pass can tell.
  if (build.batches.length === 0 || isBare(job) || job.standing === 'second-try') return undefined;
  const { db, queue, config } = queueContext;
  const runs = [
    ...(await runsOnSameTree(db, job)),
    ...(await runsForUnlandedChanges(queueContext, job)),
  ].filter(
    ({ settings, status }) => settings === job.ci.settings && (status === 'passed' || isFailure(status)),
  );
  const builds = await findBuilds(
    db,
    queue,
    runs.map((run) => run.build),
  );

  let found: JobRow | undefined;
  for (const run of runs) {
    const other = builds.get(run.build);
    if (!other || !(await isSameIn(queueContext, job, [other, build], 'head'))) continue;
    // Content that has both passed and failed proves nothing.
    if (run.status !== 'passed') return undefined;
    if (found || (run.name === null && !coversAll(run.covers, job.covers))) continue;
    // A command may test only what differs from its base, so the base must match too.
    const hasSameBase =
      build.baseTree === build.tree || (await isSameIn(queueContext, job, [other, build], 'base'));
    // A fork's build had no secrets, so the tests that need them may have been skipped.
    if (!hasSameBase || (await hasForksCode(queueContext, other))) continue;
    const ran = await jobThatRan(db, run);
    if (ran.reusedFrom === null && !hasExpired(config, ran)) found = ran;
  }
  // The gate may have refused this very pass, and would do so again.
  const isReturned = found && (await findBatches(db, queue, job.batches)).some(({ returns }) => returns > 0);
  return isReturned ? undefined : found;
}
