import { holdsSlot, sameBatches } from '../lists';
import { coversAll } from '../scopes';
import type { Batch } from '../snapshot';
import type { JobInLine } from './job-in-line';
import type { Evidence } from './evidence';
import type { Line } from './line';

/** Returns the IDs of the finished jobs that can never affect a decision again. */
export function jobsToRetire({ snapshot, evidence, blame, controls }: Line): number[] {
  const relevant = evidence.jobs.filter((job) => stillMatters(job, evidence));
  const held = [...blame.setAside.values()].flatMap(({ failure }) => failure ?? []);
  const kept = new Set([...relevant, ...held].map((job) => job.record));
  for (const job of [...kept]) {
    const control = job.status === 'failed' && job.batches.length > 0 && controls.after(job);
    if (control) kept.add(control);
  }
  return snapshot.jobs
    .filter((job) => job.status !== 'waiting' && !holdsSlot(job) && !kept.has(job))
    .map((job) => job.id);
}

function stillMatters(job: JobInLine, evidence: Evidence): boolean {
  const [first] = job.inFlight;
  // With no batch in flight, a job matters only if it shows that the target is red.
  if (!first) return job.status === 'failed' && job.isTargetCheck && job.upToDate;
  if (job.upToDate || job.isAccusation) return true;
  if (job.status !== 'passed') return evidence.isLikelyToFailAgain(job);

  // An out-of-date pass matters if it is the job that vouches for one of its batches.
  const vouchesFor = (batch: Batch): boolean =>
    job.vouchesFor(batch) && batch.scopes.some((scope) => evidence.vouchingFor(batch, scope) === job);
  if (job.inFlight.some(vouchesFor)) return true;
  // It also matters while it is up to date in some scope, unless a newer pass has replaced it.
  const replaced = evidence
    .containing(first)
    .some(
      (other) =>
        other.status === 'passed' &&
        other.upToDate &&
        sameBatches(other.inFlight, job.inFlight) &&
        coversAll(other.covers, job.covers),
    );
  const scopes = [...job.covers, ...job.inFlight.flatMap((batch) => batch.scopes)];
  return !replaced && scopes.some((scope) => job.contentIn(scope)?.length);
}
