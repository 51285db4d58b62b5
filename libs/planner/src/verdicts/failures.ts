import { coversAll, sharedScope } from '../scopes';
import type { Build, Snapshot } from '../snapshot';
import type { BuildInLine } from './build-in-line';
import { followsUp } from './rule';

/** Leaves out the failures that a later result has shown to mean nothing. They are retired, so their batches are built again. */
export function withoutVoidFailures(builds: readonly BuildInLine[]): readonly BuildInLine[] {
  const failures = builds.filter(({ status }) => status === 'failed');
  if (failures.length === 0) return builds;

  const checks = builds.filter((build) => build.isTargetCheck);
  const wasRepeated = (check: BuildInLine, status: Build['status']): boolean =>
    checks.some(
      (later) =>
        later.status === status && later.record.id > check.record.id && coversAll(later.covers, check.covers),
    );
  // The bare target has failed and then passed, so the cause lay outside git.
  const outages = checks.filter((check) => check.status === 'failed' && wasRepeated(check, 'passed'));
  // A second try that conflicts also ends the case, since the conflict is judged by itself.
  const acquittals = builds.filter(
    ({ status, record }) =>
      record.standing === 'second-try' && (status === 'passed' || status === 'conflict'),
  );
  const isVoid = (failure: BuildInLine): boolean =>
    failure.isTargetCheck
      ? outages.includes(failure) || wasRepeated(failure, 'failed')
      : outages.some(({ covers }) => sharedScope(covers, failure.covers)) ||
        acquittals.some(({ last, record }) => last === failure.last && record.id > failure.record.id);
  return builds.filter((build) => build.status !== 'failed' || !isVoid(build));
}

/** Finds the passes that show that CI worked after a failure. Each is called a control. */
export class Controls {
  private readonly passes: Build[];
  private readonly landed: Set<number | undefined>;

  constructor({ builds, target }: Snapshot) {
    this.passes = builds.filter(({ status, saysNothingOfCi }) => status === 'passed' && !saysNothingOfCi);
    this.landed = new Set(target.moves.map(({ batch }) => batch));
  }

  /**
   * Returns the first control whose batches have all landed. One of them may be the fix for whatever failed, and the
   * second try must then have it too.
   */
  after(failure: Build): Build | undefined {
    return this.passes
      .filter((pass) => followsUp(pass, failure) && pass.batches.every((id) => this.landed.has(id)))
      .sort((a, b) => a.endedSec - b.endedSec)[0];
  }
}
