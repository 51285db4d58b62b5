import { type CiConfig, rulesOf } from '@landq/config';
import { buildPlanned, validationPlanned } from '@landq/contracts';
import type { Tx } from '@landq/database';
import { type JobRule, jobsRequired, keyOf, type Reach, type Repeats, specOf } from '@landq/planner';
import { publish } from '@landq/platform-publish';
import {
  type BuildKey,
  type BuildRow,
  findBuild,
  findJobs,
  insertBuilds,
  insertJobs,
  type JobRow,
  type LockedQueue,
  updateBuild,
  updateJobs,
  updateTry,
} from '@landq/storage';
import { emitBuildEvent, emitJobEvent, isOpen } from './build-status';

type NewJob = Parameters<typeof insertJobs>[1][number];

export type JobPlan = Pick<JobRow, 'name' | 'scope' | 'shard' | 'covers'> &
  Partial<Pick<JobRow, 'tryN' | 'batches' | 'vouches' | 'targetVersion' | 'standing' | 'repeats'>> & {
    hasSlot?: boolean;
  };

export interface BuildPlan
  extends
    Pick<BuildRow, 'kind' | 'targetSha' | 'covers'>,
    Partial<Pick<BuildRow, 'batches' | 'vouches' | 'tryN' | 'commitN' | 'purpose' | 'headSha' | 'baseSha'>> {
  /** Its own jobs. Without any, the worker that makes its candidate adds them. */
  jobs?: JobPlan[];
  /** The jobs of earlier builds that test the rest of it. */
  reuses?: number[];
}

/** The job that covers these scopes, in the planner's terms. */
export function jobCovering(covers: readonly string[], rules: readonly JobRule[] | undefined): JobPlan {
  const { name = null, scope = null, shard = null } = rules ? specOf(covers[0] ?? '') : {};
  return { name, scope, shard, covers: [...covers] };
}

/** Hands a build, or one of its jobs, to a worker. */
const announce = (tx: Tx, { queue, kind, n }: BuildKey, job?: number, delayMs = 0): Promise<unknown> =>
  kind === 'build'
    ? publish(tx, buildPlanned, { queue, build: n, job }, { delayMs })
    : publish(tx, validationPlanned, { queue, validation: n, job }, { delayMs });

/** Numbers a build's own jobs, and returns their rows. */
const newJobs = (
  { state, now }: LockedQueue,
  { queue, kind, n, tryN }: BuildRow,
  plans: JobPlan[],
): NewJob[] =>
  plans.map(({ hasSlot, ...plan }) => ({
    batches: [],
    vouches: 0,
    targetVersion: state.version,
    standing: 'open',
    repeats: {},
    tryN,
    ...plan,
    queue,
    n: ++state.lastJob,
    kind,
    build: n,
    status: hasSlot ? 'queued' : 'waiting',
    createdAt: now,
  }));

/** What a build has unless its plan says otherwise. */
const BLANK_BUILD = {
  jobs: [],
  batches: [],
  vouches: 0,
  tryN: null,
  commitN: null,
  purpose: null,
  headSha: null,
  baseSha: null,
  tree: null,
  baseTree: null,
  conflict: null,
  detail: null,
  startedAt: null,
  endedAt: null,
} satisfies Partial<BuildRow>;

/** Stores new builds with their jobs, and hands them to a worker. */
export async function queueBuilds(locked: LockedQueue, plans: BuildPlan[], delayMs = 0): Promise<void> {
  const { tx, queue, state, now } = locked;
  const builds: BuildRow[] = [];
  const jobs: NewJob[] = [];
  for (const { jobs: ownPlans = [], reuses = [], ...plan } of plans) {
    const build: BuildRow = {
      ...BLANK_BUILD,
      ...plan,
      queue,
      n: plan.kind === 'build' ? ++state.lastBuild : ++state.lastValidation,
      status: reuses.length > 0 ? 'running' : 'queued',
      createdAt: now,
    };
    const own = newJobs(locked, build, ownPlans);
    builds.push({ ...build, jobs: [...reuses, ...own.map(({ n }) => n)] });
    jobs.push(...own);
  }
  await insertBuilds(tx, builds);
  await insertJobs(tx, jobs);
  for (const build of builds) {
    emitBuildEvent(locked, build);
    if (build.tryN) await updateTry(tx, { queue, n: build.tryN }, { build: build.n });
    await announce(tx, build, undefined, delayMs);
  }
}

/** Whether a try's build or a validation has yet to get its jobs. A second delivery or a restore may have changed that. */
export async function awaitsJobs(
  { tx }: LockedQueue,
  { queue, kind, n, createdAt }: BuildRow,
): Promise<boolean> {
  const stored = await findBuild(tx, queue, n, kind);
  return stored?.createdAt === createdAt && stored.endedAt === null && stored.jobs.length === 0;
}

/** Gives a try's build or a validation the jobs that its scopes call for. They wait for slots. */
export async function addJobs(
  locked: LockedQueue,
  build: BuildRow,
  ci: CiConfig,
  reach: Reach,
): Promise<void> {
  const rules = rulesOf(ci);
  const covers = rules ? jobsRequired(rules, reach).map((spec) => [keyOf(spec)]) : [reach.scopes];
  const jobs = newJobs(
    locked,
    build,
    covers.map((each) => jobCovering(each, rules)),
  );
  await insertJobs(locked.tx, jobs);
  await updateBuild(locked.tx, build, { jobs: jobs.map(({ n }) => n), covers: [...reach.scopes] });
}

/** Those of a build's jobs that wait only for a slot, since the jobs that they need have passed. */
export function readyAmong(jobs: JobRow[], ci: CiConfig): JobRow[] {
  const hasPassed = (needed: string): boolean =>
    jobs.every(({ name, status }) => name !== needed || status === 'passed');
  return jobs.filter(
    ({ name, status }) => status === 'waiting' && (ci.jobs?.[name ?? '']?.needs ?? []).every(hasPassed),
  );
}

/** Gives each of these waiting jobs a slot, and hands it to a worker. */
export async function releaseJobs(locked: LockedQueue, jobs: JobRow[]): Promise<void> {
  const { tx, queue } = locked;
  await updateJobs(
    tx,
    queue,
    jobs.map(({ n }) => n),
    { status: 'queued' },
  );
  for (const job of jobs) {
    emitJobEvent(locked, { ...job, status: 'queued' });
    await announce(tx, { ...job, n: job.build }, job.n);
  }
}

/** Runs an ended job again, in a new build of the same candidate. That build keeps the other jobs of `build`. */
export async function repeatJob(
  locked: LockedQueue,
  build: BuildRow,
  job: JobRow,
  again: { repeats: Repeats; hasSlot: boolean },
): Promise<void> {
  const others = await findJobs(
    locked.tx,
    locked.queue,
    build.jobs.filter((n) => n !== job.n),
  );
  const reuses = others.filter((other) => other.status === 'passed' || isOpen(other)).map(({ n }) => n);
  const jobs = [{ ...sameContentAs(job), ...again }];
  await queueBuilds(locked, [{ ...sameCandidateAs(build), jobs, reuses }]);
}

function sameContentAs(job: JobRow): JobPlan {
  const { name, scope, shard, covers, tryN, batches, vouches, targetVersion, standing } = job;
  return { name, scope, shard, covers, tryN, batches, vouches, targetVersion, standing };
}

/** Only a validation is given its commits. Any other build's are made again from its batches or its try. */
function sameCandidateAs(build: BuildRow): BuildPlan {
  const { kind, targetSha, covers, batches, vouches, tryN, commitN, purpose, headSha, baseSha } = build;
  return kind === 'validation'
    ? { kind, targetSha, covers, commitN, purpose, headSha, baseSha }
    : { kind, targetSha, covers, batches, vouches, tryN };
}
