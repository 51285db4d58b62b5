import { isFailure, jobLabel, type LogView } from '@landq/contracts';
import type { Sql } from '@landq/database';
import { type BuildRow, type JobRow, logLengths } from '@landq/storage';
import { readLog } from './logs';
import { jobThatRan } from './reused';
import { type BuildWithJobs, jobNameOf } from './views';

const PAGE_BYTES = 1024 * 1024;

/** `job` must be read before the log. A log is complete before its job ends, so `finished` is then never early. */
export async function readJobLog(db: Sql, job: JobRow, from: number): Promise<LogView> {
  const { atEnd, ...part } = await readLog(db, job, from);
  return { ...part, finished: atEnd && job.endedAt !== null };
}

/** A job joins a running build's log when it passes, so that what a reader has already seen never moves. */
function inLogOrder({ endedAt }: BuildRow, jobs: JobRow[]): JobRow[] {
  const passed = jobs
    .filter((job) => job.status === 'passed' && (job.endedAt ?? 0) <= (endedAt ?? Infinity))
    .sort((a, b) => (a.endedAt ?? 0) - (b.endedAt ?? 0));
  const rest = endedAt === null ? [] : jobs.filter((job) => !passed.includes(job) && job.startedAt !== null);
  return [...passed, ...rest.sort((a, b) => Number(isFailure(a.status)) - Number(isFailure(b.status)))];
}

const headingOf = (job: JobRow): Buffer => Buffer.from(`\n==> ${jobLabel(jobNameOf(job))}\n`);

/** Reads part of a build's log, which is its jobs' logs under headings, with the failed ones last. */
export async function readBuildLog(
  db: Sql,
  { build, jobs: all }: BuildWithJobs,
  from: number,
): Promise<LogView> {
  const [only] = all;
  if (only?.name === null) return readJobLog(db, only, from);

  const jobs = await Promise.all(inLogOrder(build, all).map((job) => jobThatRan(db, job)));
  const lengths = await logLengths(
    db,
    build.queue,
    jobs.map(({ n }) => n),
  );
  const total = jobs.reduce((sum, job) => sum + headingOf(job).length + (lengths.get(job.n) ?? 0), 0);
  const offset = Math.max(0, from < 0 ? total + from : from);
  let [text, next, start] = ['', offset, 0];
  for (const job of jobs) {
    const heading = headingOf(job);
    const bodyStart = start + heading.length;
    const end = bodyStart + (lengths.get(job.n) ?? 0);
    if (next < bodyStart) [text, next] = [text + heading.subarray(next - start).toString(), bodyStart];
    if (next < end) {
      const part = await readLog(db, job, next - bodyStart);
      text += part.text;
      next = part.atEnd ? end : bodyStart + part.nextOffset;
    }
    if (next < end || text.length >= PAGE_BYTES) break;
    start = end;
  }
  return { text, offset, nextOffset: next, finished: next >= total && build.endedAt !== null };
}
