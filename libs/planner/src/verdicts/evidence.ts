import { append, touching } from '../lists';
import { holdsAll, type ScopeSet, sharedScope } from '../scopes';
import type { Batch } from '../snapshot';
import type { BuildInLine } from './build-in-line';

/** Looks up what the builds show about a path. A path is given as its batches in line order, the head last. */
export class Evidence {
  private readonly byBatch = new Map<Batch, BuildInLine[]>();
  private readonly unsuccessfulByLast = new Map<Batch, BuildInLine[]>();
  private readonly anyConflict: boolean;

  constructor(readonly builds: readonly BuildInLine[]) {
    this.anyConflict = builds.some((build) => build.status === 'conflict');
    for (const build of builds) {
      for (const batch of build.inFlight) append(this.byBatch, batch, build);
      const { last } = build;
      if (last && build.unsuccessful && build.upToDate) append(this.unsuccessfulByLast, last, build);
    }
  }

  containing(batch: Batch): readonly BuildInLine[] {
    return this.byBatch.get(batch) ?? [];
  }

  /** Returns the failures and conflicts of `batch` in which every other batch has landed. */
  unsuccessfulOnTruePaths(batch: Batch, green: ScopeSet): BuildInLine[] {
    const upToDate = this.unsuccessfulByLast.get(batch)?.filter((build) => build.inFlight.length === 1) ?? [];
    const overtaken = this.containing(batch).filter(
      (build) => this.isLikelyToFailAgain(build) && build.ranOnOvertakenTip && holdsAll(green, build.covers),
    );
    return [...upToDate, ...overtaken];
  }

  /** Returns a passed build, or else a running one, whose tree in `scope` is the tip plus `batches`. */
  buildOf(batches: readonly Batch[], scope: string): BuildInLine | undefined {
    const content = touching(batches, scope);
    const last = content.at(-1);
    return last && this.passedOrRunning(last, (build) => build.hasContent(content, scope));
  }

  hasPassed(batches: readonly Batch[], scope: string): boolean {
    return this.buildOf(batches, scope)?.status === 'passed';
  }

  /** Returns a passed build, or else a running one, with `batch` in its `base..head`. */
  vouchingFor(batch: Batch): BuildInLine | undefined {
    return this.passedOrRunning(batch, (build) => build.vouchesFor(batch));
  }

  /** Returns a failed build of the tip plus `batches` that contains `batch` and covers one of its scopes. */
  matchingFailure(batches: readonly Batch[], batch: Batch): BuildInLine | undefined {
    return this.containing(batch).find(
      (build) =>
        build.status === 'failed' && sharedScope(build.covers, batch.scopes) && build.matches(batches),
    );
  }

  /** Returns an earlier conflict that a build of `path` would run into again. */
  matchingConflict(path: readonly Batch[]): BuildInLine | undefined {
    if (!this.anyConflict) return undefined;
    for (const [index, batch] of path.entries()) {
      const found = this.unsuccessfulByLast
        .get(batch)
        ?.find((build) => build.status === 'conflict' && build.matches(path.slice(0, index + 1)));
      if (found) return found;
    }
    return undefined;
  }

  /**
   * Whether `build` is an out-of-date failure that will very likely happen again. That is so when, in each
   * scope where its batches have not passed since, the target has only gained batches that overtook it.
   * Such a failure guides the choice of builds. It gets its batch rejected only if it ran on a tip that the target had.
   */
  isLikelyToFailAgain(build: BuildInLine): boolean {
    if (build.status !== 'failed' || build.upToDate) return false;
    const notPassed = build.covers.filter((scope) => !this.hasPassed(build.inFlight, scope));
    const onlyOvertaken = (scope: string): boolean =>
      touching(build.inFlight, scope).length > 0 && build.onlyOvertakenIn(scope);
    return notPassed.length > 0 && notPassed.every(onlyOvertaken);
  }

  /**
   * Returns the finished or running builds that decide whether `head` passes on `path`. Returns undefined if
   * a new build is needed.
   */
  decidingBuilds(path: readonly Batch[], head: Batch): BuildInLine[] | undefined {
    if (!this.byBatch.has(head) && !this.anyConflict) return undefined;
    const unsuccessful = this.matchingFailure(path, head) ?? this.matchingConflict(path);
    if (unsuccessful) return [unsuccessful];

    // To pass, the head needs a build of this content in each of its scopes, and a build that vouches for it.
    const builds: BuildInLine[] = [];
    for (const scope of head.scopes) {
      const build = this.buildOf(path, scope);
      if (!build) return undefined;
      builds.push(build);
    }
    const vouching = this.vouchingFor(head);
    if (!vouching) return undefined;
    const vouched = vouching.status === 'passed' || builds.some((build) => build.vouchesFor(head));
    return withoutNeedlessWaits(vouched ? builds : [...builds, vouching], path, head);
  }

  private passedOrRunning(batch: Batch, fits: (build: BuildInLine) => boolean): BuildInLine | undefined {
    let running: BuildInLine | undefined;
    for (const build of this.containing(batch)) {
      if (build.unsuccessful || !fits(build)) continue;
      if (build.status === 'passed') return build;
      running ??= build;
    }
    return running;
  }
}

/**
 * If one running build decides the whole path, the other running ones are left out. Otherwise an overdue build of one
 * scope would make the path look slow as soon as its own build had started, and that build would be stopped again.
 */
function withoutNeedlessWaits(builds: BuildInLine[], path: readonly Batch[], head: Batch): BuildInLine[] {
  const running = new Set(builds.filter(({ status }) => status === 'running'));
  if (running.size < 2) return builds;
  const whole = [...running].find(
    (build) =>
      build.vouchesFor(head) && head.scopes.every((scope) => build.hasContent(touching(path, scope), scope)),
  );
  return whole ? builds.filter((build) => build === whole || !running.has(build)) : builds;
}
