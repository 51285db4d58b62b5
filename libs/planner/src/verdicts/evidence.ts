import { append, touching } from '../lists';
import { holdsAll, type Scopes, type ScopeSet, sharedScope } from '../scopes';
import type { Batch } from '../snapshot';
import type { JobInLine } from './job-in-line';

/** Looks up what the jobs show about a path. A path is given as its batches in line order, the head last. */
export class Evidence {
  private readonly byBatch = new Map<Batch, JobInLine[]>();
  private readonly byBatchAndScope = new Map<Batch, Map<string, JobInLine[]>>();
  private readonly unsuccessfulByLast = new Map<Batch, JobInLine[]>();
  private readonly anyConflict: boolean;

  constructor(readonly jobs: readonly JobInLine[]) {
    this.anyConflict = jobs.some((job) => job.status === 'conflict');
    for (const job of jobs) {
      for (const batch of job.inFlight) append(this.byBatch, batch, job);
      const { last } = job;
      if (last && job.unsuccessful && job.upToDate) append(this.unsuccessfulByLast, last, job);
    }
  }

  containing(batch: Batch): readonly JobInLine[] {
    return this.byBatch.get(batch) ?? [];
  }

  /** Returns the jobs that contain `batch` and cover `scope`. */
  covering(batch: Batch, scope: string): readonly JobInLine[] {
    const jobs = this.containing(batch);
    if (jobs.length <= 1) return jobs.every(({ covers }) => covers.includes(scope)) ? jobs : [];
    let byScope = this.byBatchAndScope.get(batch);
    if (!byScope) {
      this.byBatchAndScope.set(batch, (byScope = new Map()));
      for (const job of jobs) for (const covered of job.covers) append(byScope, covered, job);
    }
    return byScope.get(scope) ?? [];
  }

  /** Returns the failures and conflicts of `batch` in which every other batch has landed. */
  unsuccessfulOnTruePaths(batch: Batch, green: ScopeSet): JobInLine[] {
    const upToDate = this.unsuccessfulByLast.get(batch)?.filter((job) => job.inFlight.length === 1) ?? [];
    const overtaken = this.containing(batch).filter(
      (job) => this.isLikelyToFailAgain(job) && job.ranOnOvertakenTip && holdsAll(green, job.covers),
    );
    return [...upToDate, ...overtaken];
  }

  /** Returns a passed job, or else a running one, whose tree in `scope` is the tip plus `batches`. */
  jobOf(batches: readonly Batch[], scope: string): JobInLine | undefined {
    const content = touching(batches, scope);
    const last = content.at(-1);
    return last && passedOrRunning(this.covering(last, scope), (job) => job.hasContent(content, scope));
  }

  hasPassed(batches: readonly Batch[], scope: string): boolean {
    return this.jobOf(batches, scope)?.status === 'passed';
  }

  /** Returns a passed job of `scope`, or else a running one, with `batch` in its `base..head`. */
  vouchingFor(batch: Batch, scope: string): JobInLine | undefined {
    return passedOrRunning(this.covering(batch, scope), (job) => job.vouchesFor(batch));
  }

  isVouchedFor(batch: Batch): boolean {
    return batch.scopes.every((scope) => this.vouchingFor(batch, scope)?.status === 'passed');
  }

  /** Returns the running jobs that `batch` needs in order to be vouched for. */
  runningFor(batch: Batch): JobInLine[] {
    return this.containing(batch).filter(
      (job) =>
        job.status === 'running' && batch.scopes.some((scope) => this.vouchingFor(batch, scope) === job),
    );
  }

  /** Returns a failed job of the tip plus `batches` that contains `batch` and covers one of its scopes. */
  matchingFailure(batches: readonly Batch[], batch: Batch): JobInLine | undefined {
    return this.containing(batch).find(
      (job) => job.status === 'failed' && sharedScope(job.covers, batch.scopes) && job.matches(batches),
    );
  }

  /** Returns an earlier conflict that a build of `path` would run into again. */
  matchingConflict(path: readonly Batch[]): JobInLine | undefined {
    if (!this.anyConflict) return undefined;
    for (const [index, batch] of path.entries()) {
      const found = this.unsuccessfulByLast
        .get(batch)
        ?.find((job) => job.status === 'conflict' && job.matches(path.slice(0, index + 1)));
      if (found) return found;
    }
    return undefined;
  }

  /**
   * Whether `job` is an out-of-date failure that will very likely happen again. That is so when, in each
   * scope where its batches have not passed since, the target has only gained batches that overtook it.
   * Such a failure guides the choice of jobs. It gets its batch rejected only if it ran on a tip that the target had.
   */
  isLikelyToFailAgain(job: JobInLine): boolean {
    if (job.status !== 'failed' || job.upToDate) return false;
    const notPassed = job.covers.filter((scope) => !this.hasPassed(job.inFlight, scope));
    const onlyOvertaken = (scope: string): boolean =>
      touching(job.inFlight, scope).length > 0 && job.onlyOvertakenIn(scope);
    return notPassed.length > 0 && notPassed.every(onlyOvertaken);
  }

  /** Returns a failure or conflict that settles whether `head` passes on `path`. */
  setbackOn(path: readonly Batch[], head: Batch): JobInLine | undefined {
    return this.matchingFailure(path, head) ?? this.matchingConflict(path);
  }

  /** Returns the scopes of `head` that need a new job. Each needs a job of this content, and one that vouches for it. */
  missingOn(path: readonly Batch[], head: Batch): Scopes {
    if (!this.byBatch.has(head)) return head.scopes;
    return head.scopes.filter((scope) => !this.vouchingFor(head, scope) || !this.jobOf(path, scope));
  }

  /** Returns the passed and running jobs that decide whether `head` passes `scopes` on `path`. */
  decidingJobs(path: readonly Batch[], head: Batch, scopes: Scopes): JobInLine[] {
    const jobs = new Set<JobInLine>();
    for (const scope of scopes) {
      const [job, vouching] = [this.jobOf(path, scope), this.vouchingFor(head, scope)];
      if (job) jobs.add(job);
      if (vouching?.status === 'running' && !job?.vouchesFor(head)) jobs.add(vouching);
    }
    return withoutNeedlessWaits([...jobs], path, head);
  }
}

function passedOrRunning(
  jobs: readonly JobInLine[],
  fits: (job: JobInLine) => boolean,
): JobInLine | undefined {
  let running: JobInLine | undefined;
  for (const job of jobs) {
    if (job.unsuccessful || !fits(job)) continue;
    if (job.status === 'passed') return job;
    running ??= job;
  }
  return running;
}

/**
 * If one running job decides the whole path, the other running ones are left out. Otherwise an overdue job of one
 * scope would make the path look slow as soon as its own job had started, and that job would be stopped again.
 */
function withoutNeedlessWaits(jobs: JobInLine[], path: readonly Batch[], head: Batch): JobInLine[] {
  const running = new Set(jobs.filter(({ status }) => status === 'running'));
  if (running.size < 2) return jobs;
  const whole = [...running].find(
    (job) =>
      job.vouchesFor(head) && head.scopes.every((scope) => job.hasContent(touching(path, scope), scope)),
  );
  return whole ? jobs.filter((job) => job === whole || !running.has(job)) : jobs;
}
