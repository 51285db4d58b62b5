import {
  type BuildView,
  isoTime,
  isoTimeOrNull,
  type JobName,
  type JobView,
  ONLY_JOB,
} from '@landq/contracts';
import type { Sql } from '@landq/database';
import { type BuildRow, findJobs, type JobRow } from '@landq/storage';
import { leadJobOf } from './build-status';

export const jobNameOf = ({ name, scope, shard }: JobRow): JobName => ({
  name: name ?? ONLY_JOB,
  scope,
  shard,
});

/** `build` is the one in which it is shown. */
export const jobView = (job: JobRow, build = job.build): JobView => ({
  id: job.n,
  ...jobNameOf(job),
  status: job.status,
  reusedFrom: job.reusedFrom ?? (job.build === build ? null : job.build),
  url: job.url,
  detail: job.detail,
  createdAt: isoTime(job.createdAt),
  startedAt: isoTimeOrNull(job.startedAt),
  endedAt: isoTimeOrNull(job.endedAt),
});

export interface BuildWithJobs {
  build: BuildRow;
  jobs: JobRow[];
}

/** Reads the jobs of one queue's builds, in one statement. */
export async function withJobs(db: Sql, builds: BuildRow[]): Promise<BuildWithJobs[]> {
  const numbers = new Set(builds.flatMap(({ jobs }) => jobs));
  const all = await findJobs(db, builds[0]?.queue ?? '', [...numbers]);
  const byNumber = new Map(all.map((job) => [job.n, job]));
  return builds.map((build) => ({ build, jobs: build.jobs.flatMap((n) => byNumber.get(n) ?? []) }));
}

/** What the views of a build and of a validation share. */
export function commonView({
  build,
  jobs,
}: BuildWithJobs): Pick<
  BuildView,
  'id' | 'headSha' | 'baseSha' | 'ref' | 'url' | 'detail' | 'jobs' | 'createdAt' | 'endedAt'
> {
  // No one job speaks for several that have all passed.
  const lead = build.status === 'passed' && jobs.length > 1 ? undefined : leadJobOf(build, jobs);
  // Outside CI may have been given stand-ins for the build's commits.
  const pushed = jobs.find((job) => job.build === build.n && job.ref !== null);
  return {
    id: build.n,
    headSha: (pushed ?? build).headSha,
    baseSha: (pushed ?? build).baseSha,
    ref: pushed?.ref ?? null,
    url: lead?.url ?? null,
    detail: build.detail ?? lead?.detail ?? null,
    jobs: jobs.map((job) => jobView(job, build.n)),
    createdAt: isoTime(build.createdAt),
    endedAt: isoTimeOrNull(build.endedAt),
  };
}
