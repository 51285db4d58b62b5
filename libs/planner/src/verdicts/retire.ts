import { sameBatches } from '../lists';
import { coversAll } from '../scopes';
import type { BuildInLine } from './build-in-line';
import type { Evidence } from './evidence';
import type { Line } from './line';

/** Returns the IDs of the finished builds that can never affect a decision again. */
export function buildsToRetire({ snapshot, evidence, blame, controls }: Line): number[] {
  const relevant = evidence.builds.filter((build) => stillMatters(build, evidence));
  const held = [...blame.setAside.values()].flatMap(({ failure }) => failure ?? []);
  const kept = new Set([...relevant, ...held].map((build) => build.record));
  for (const build of [...kept]) {
    const control = build.status === 'failed' && build.batches.length > 0 && controls.after(build);
    if (control) kept.add(control);
  }
  return snapshot.builds
    .filter((build) => build.status !== 'running' && build.status !== 'stopping' && !kept.has(build))
    .map((build) => build.id);
}

function stillMatters(build: BuildInLine, evidence: Evidence): boolean {
  const [first] = build.inFlight;
  // With no batch in flight, a build matters only if it shows that the target is red.
  if (!first) return build.status === 'failed' && build.isTargetCheck && build.upToDate;
  if (build.upToDate || build.isAccusation) return true;
  if (build.status !== 'passed') return evidence.isLikelyToFailAgain(build);

  // An out-of-date pass matters if it is the build that vouches for one of its batches.
  if (build.inFlight.some((batch) => build.vouchesFor(batch) && evidence.vouchingFor(batch) === build)) {
    return true;
  }
  // It also matters while it is up to date in some scope, unless a newer pass has replaced it.
  const replaced = evidence
    .containing(first)
    .some(
      (other) =>
        other.status === 'passed' &&
        other.upToDate &&
        sameBatches(other.inFlight, build.inFlight) &&
        coversAll(other.covers, build.covers),
    );
  const scopes = [...build.covers, ...build.inFlight.flatMap((batch) => batch.scopes)];
  return !replaced && scopes.some((scope) => build.contentIn(scope)?.length);
}
