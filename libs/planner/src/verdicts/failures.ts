import { coversAll, sharedScope } from '../scopes';
import type { Job, Snapshot } from '../snapshot';
import type { JobInLine } from './job-in-line';
import { followsUp } from './rule';

/** Leaves out the failures that a later result has shown to mean nothing. They are retired, so their batches are built again. */
export function withoutVoidFailures(jobs: readonly JobInLine[]): readonly JobInLine[] {
  const failures = jobs.filter(({ status }) => status === 'failed');
  if (failures.length === 0) return jobs;

  const checks = jobs.filter((job) => job.isTargetCheck);
  const wasRepeated = (check: JobInLine, status: Job['status']): boolean =>
    checks.some(
      (later) =>
        later.status === status && later.record.id > check.record.id && coversAll(later.covers, check.covers),
    );
  // The bare target has failed and then passed, so the cause lay outside git.
  const outages = checks.filter((check) => check.status === 'failed' && wasRepeated(check, 'passed'));
  // A second try that conflicts also ends the case, since the conflict is judged by itself.
  const acquittals = jobs.filter(
    ({ status, record }) =>
      record.standing === 'second-try' && (status === 'passed' || status === 'conflict'),
  );
  const isVoid = (failure: JobInLine): boolean =>
    failure.isTargetCheck
      ? outages.includes(failure) || wasRepeated(failure, 'failed')
      : outages.some(({ covers }) => sharedScope(covers, failure.covers)) ||
        acquittals.some(
          ({ last, record, covers }) =>
            last === failure.last && record.id > failure.record.id && sharedScope(covers, failure.covers),
        );
  return jobs.filter((job) => job.status !== 'failed' || !isVoid(job));
}

/** Finds the passes that show that CI worked after a failure. Each is called a control. */
export class Controls {
  private readonly passes: Job[];
  private readonly landed: Set<number | undefined>;

  constructor({ jobs, target }: Snapshot) {
    this.passes = jobs.filter(({ status, saysNothingOfCi }) => status === 'passed' && !saysNothingOfCi);
    this.landed = new Set(target.moves.map(({ batch }) => batch));
  }

  /**
   * Returns the first control whose batches have all landed. One of them may be the fix for whatever failed, and the
   * second try must then have it too.
   */
  after(failure: Job): Job | undefined {
    return this.passes
      .filter((pass) => followsUp(pass, failure) && pass.batches.every((id) => this.landed.has(id)))
      .sort((a, b) => a.endedSec - b.endedSec)[0];
  }
}
