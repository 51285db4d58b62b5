import { configOfJob } from '@landq/config';
import { buildPlanned } from '@landq/contracts';
import { EVERY_SCOPE } from '@landq/planner';
import {
  buildsOf,
  type Candidate,
  candidateOf,
  endRequest,
  isBare,
  observeRewrite,
  observeTarget,
  type TryCandidate,
} from '@landq/queue';
import { finishJob, type JobResult, jobsToStart, type ReadyJob, startJobs } from '@landq/runs';
import {
  type BuildRow,
  findBuild,
  type JobRow,
  storeSubject,
  updateBuild,
  withQueueLock,
} from '@landq/storage';
import { defineEffect, type QueueContext } from '@landq/worker';
import { planTry } from './plan-try';
import { earlierPass } from './reuse';
import { type MadeBuild, readyBuildOf, subjectOf } from './subject';

/** Makes a planned build's candidate, and hands the jobs that have a slot to their runners. */
export const startPlannedBuild = defineEffect(buildPlanned, async ({ queue, build: n, job }, context) => {
  const queueContext = context.contextOf(queue);
  const owner = buildsOf(queueContext);
  const build = await findBuild(context.db, queue, n);
  if (!build) return;
  if (build.tryN !== null && build.jobs.length === 0) return planTry(queueContext, build, build.tryN);

  const jobs = await jobsToStart(owner, build, job);
  const made = jobs.length > 0 ? await makeBuild(queueContext, build, jobs) : undefined;
  if (made)
    await startJobs(owner, readyBuildOf(queueContext, made, jobs), jobs, context, (ready) =>
      review(queueContext, made, ready),
    );
});

/** Puts the build's candidate in this worker's clone. If there can be none, it ends `jobs` and returns nothing. */
async function makeBuild(
  queueContext: QueueContext,
  build: BuildRow,
  jobs: JobRow[],
): Promise<MadeBuild | undefined> {
  const { db, clone } = queueContext;
  const { headSha } = build;
  // The base of the bare target is worked out each time.
  if (headSha && !isBare(build) && (await clone.commitNamed(headSha))) return { ...build, headSha };

  const candidate = await candidateOf(queueContext, build);
  if (candidate.kind === 'made') {
    const subject = await subjectOf(queueContext, build, candidate);
    await storeSubject(db, build, subject);
    return { ...build, ...subject };
  }
  const result = await resultWithout(queueContext, build, candidate);
  const owner = buildsOf(queueContext);
  for (const job of jobs)
    await finishJob(owner, job, { ...result, settings: configOfJob(owner.configs, job)?.settings });
  return undefined;
}

async function resultWithout(
  queueContext: QueueContext,
  build: BuildRow,
  candidate: Candidate | TryCandidate,
): Promise<JobResult> {
  const { db, queue } = queueContext;
  if (candidate.kind === 'conflict') {
    const { batch, paths } = candidate;
    await updateBuild(db, build, { conflict: { batch, paths } });
    return { status: 'conflict', batches: build.batches.slice(0, build.batches.indexOf(batch) + 1) };
  }

  if (candidate.kind === 'target-gone') await observeRewrite(queueContext, build.targetSha);
  if (candidate.kind === 'change-gone') {
    // Reading the target comes first, since it may show that a change whose branch is gone has landed.
    await observeTarget(queueContext);
    await withQueueLock(db, queue, (locked) =>
      endRequest(locked, candidate.batch, candidate.ending, ['conclude', 'build']),
    );
  }
  return { status: 'lost', detail: 'a commit that it needs has left the remote or the target' };
}

/** Gives a job its result if it need not run. */
async function review(
  queueContext: QueueContext,
  build: MadeBuild,
  job: ReadyJob,
): Promise<ReadyJob | JobResult> {
  const { scope, targetSha: target, headSha: to } = job;
  const listed =
    scope && scope !== EVERY_SCOPE && (await queueContext.analyser.list({ target, from: target, to }));
  if (listed && !listed.includes(scope)) {
    // A failed change has added this scope. Any other one shows as well whether CI works on the bare target.
    if (isBare(job)) return { ...job, scopes: listed.slice(0, 1) };
    return { status: 'passed', detail: 'the candidate has no such scope' };
  }

  const earlier = await earlierPass(queueContext, build, job);
  if (!earlier) return job;
  const reusedFrom = earlier.build;
  const detail = `the same ${job.name === null ? 'tree' : 'content'} passed in build ${reusedFrom}`;
  return { status: 'passed', reusedFrom, detail, url: earlier.url };
}
