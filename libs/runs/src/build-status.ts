import { type BuildStatus, holdsSlot, requestId } from '@landq/contracts';
import {
  type BuildRow,
  findJobs,
  type JobRow,
  listOpenBuilds,
  type LockedQueue,
  updateBuild,
} from '@landq/storage';

export const isOpen = ({ status }: Pick<JobRow, 'status'>): boolean =>
  status === 'waiting' || holdsSlot(status);

/** A build ends with the first of its jobs that does not pass, or when they all have passed. */
function statusOf(jobs: JobRow[]): BuildStatus {
  for (const { status } of jobs)
    if (status !== 'passed' && status !== 'waiting' && !holdsSlot(status)) return status;
  const has = (wanted: JobRow['status']): boolean => jobs.some(({ status }) => status === wanted);
  if (!jobs.some(isOpen)) return 'passed';
  if (has('stopping')) return 'stopping';
  return has('running') || has('passed') ? 'running' : 'queued';
}

/** The job that says most about a build: the one that ended it, or else the first that has something to say. */
export const leadJobOf = ({ status }: BuildRow, jobs: JobRow[]): JobRow | undefined =>
  jobs.find((job) => job.status === status && (job.detail ?? job.url) !== null) ??
  jobs.find((job) => job.status === status) ??
  jobs[0];

export function emitBuildEvent(
  { events }: LockedQueue,
  { kind, queue, n, status, batches, tryN }: BuildRow,
): void {
  if (kind !== 'build' || status === 'error') return;
  const head = batches.at(-1);
  const request = head ? requestId(queue, head) : undefined;
  events.push({ type: 'build', build: n, status, request, try: tryN ?? undefined });
}

/** A build that is one job has its own events. */
export function emitJobEvent(
  { events }: LockedQueue,
  { kind, name, scope, shard, n, build, status }: JobRow,
): void {
  if (kind === 'build' && name !== null)
    events.push({ type: 'job', job: n, name, scope, shard, build, status });
}

/** Brings the builds that list a job up to date with its new status, and returns those that have now ended. */
export async function followJob(locked: LockedQueue, job: JobRow): Promise<BuildRow[]> {
  const { tx, queue, now } = locked;
  emitJobEvent(locked, job);
  const ended: BuildRow[] = [];
  for (const build of await listOpenBuilds(tx, job.kind, queue, job.n)) {
    const jobs = build.jobs.length === 1 ? [job] : await findJobs(tx, queue, build.jobs);
    const status = statusOf(jobs);
    const starts = jobs.flatMap((each) => (each.build === build.n ? (each.startedAt ?? []) : []));
    const startedAt = starts.length > 0 ? Math.min(...starts) : null;
    if (status === build.status && startedAt === build.startedAt) continue;

    const changes = { status, startedAt, endedAt: holdsSlot(status) ? null : now };
    await updateBuild(tx, build, changes);
    if (status !== build.status) emitBuildEvent(locked, { ...build, ...changes });
    if (changes.endedAt !== null) ended.push({ ...build, ...changes });
  }
  return ended;
}
