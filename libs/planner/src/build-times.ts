import { append } from './lists';
import { EVERY_SCOPE, isEvery, type Scopes, sharedScope } from './scopes';

/** A passed build, and how long it took. */
export interface TimedBuild {
  covers: Scopes;
  sec: number;
}

export interface Estimate {
  sec: number;
  /** No build of these scopes has passed yet, so the figure may be far off. */
  isGuess: boolean;
}

interface Neighbour {
  build: TimedBuild;
  similarity: number;
}

/** How many of the latest passed builds the estimates are drawn from. */
export const BUILDS_REMEMBERED = 400;
/** How many of the most similar builds go into one estimate. */
const NEIGHBOURS = 10;
/** Similarity is raised to this power, so that a near match outweighs many distant ones. */
const SHARPNESS = 4;
/** How similar two builds of the same size are, if they have no scope in common. */
const SIZE_WEIGHT = 0.2;
export const FIRST_GUESS_SEC = 600;
/** Shorter lengths, and those from a clock that jumped back, count as this. */
export const SHORTEST_SEC = 0.1;
const ERRORS_MEASURED = 50;

/**
 * Estimates a build's length from the passed builds with the most similar scopes. A build of `[web, ui]` is like one
 * of `[web]` by a half, since they share one of two scopes. The estimate is the neighbours' weighted geometric mean.
 */
export class BuildTimes {
  /** How many scopes `*` stands for: all that have been seen, and one more. */
  private readonly sizeOfEvery: number;
  /** For each scope, the positions of the builds that named it. */
  private readonly positionsByScope = new Map<string, number[]>();
  private readonly cached = new Map<string, Estimate>();

  /** The builds are given newest first. */
  constructor(private readonly builds: readonly TimedBuild[]) {
    this.positionsByScope.set(EVERY_SCOPE, []);
    builds.forEach(({ covers }, at) => covers.forEach((scope) => append(this.positionsByScope, scope, at)));
    this.sizeOfEvery = Math.max(2, this.positionsByScope.size);
  }

  estimate(scopes: Scopes): Estimate {
    const key = scopes.join();
    let estimate = this.cached.get(key);
    if (!estimate) this.cached.set(key, (estimate = this.workOut(scopes)));
    return estimate;
  }

  /** The median of how far the latest builds were from their estimates, as a share of their real lengths. */
  medianError(): number | undefined {
    const errors = this.builds
      .slice(0, Math.min(ERRORS_MEASURED, this.builds.length - 1))
      .map(({ covers, sec }, at) => {
        const expected = new BuildTimes(this.builds.slice(at + 1)).estimate(covers).sec;
        return Math.abs(expected - sec) / Math.max(SHORTEST_SEC, sec);
      });
    return errors.sort((a, b) => a - b)[errors.length >> 1];
  }

  private workOut(scopes: Scopes): Estimate {
    if (this.builds.length === 0) return { sec: FIRST_GUESS_SEC, isGuess: true };
    const neighbours = this.neighboursOf(scopes);

    let [sumOfLogs, sumOfWeights] = [0, 0];
    for (const { build, similarity } of neighbours) {
      const weight = similarity ** SHARPNESS;
      sumOfLogs += weight * Math.log(Math.max(SHORTEST_SEC, build.sec));
      sumOfWeights += weight;
    }
    const isAlike = ({ covers }: TimedBuild): boolean =>
      isEvery(covers) === isEvery(scopes) && sharedScope(covers, scopes) !== undefined;
    return {
      sec: Math.exp(sumOfLogs / sumOfWeights),
      isGuess: !neighbours.some(({ build }) => isAlike(build)),
    };
  }

  /**
   * Returns the most similar builds, and the newest of those that are equally similar. Similarity is the share of their
   * scopes that two builds have in common. With few in common, a like size counts a little.
   */
  private neighboursOf(scopes: Scopes): Neighbour[] {
    const isWide = isEvery(scopes);
    const size = isWide ? this.sizeOfEvery : scopes.length;
    const inCommon = new Uint32Array(this.builds.length);
    for (const scope of scopes)
      for (const at of this.positionsByScope.get(scope) ?? []) inCommon[at] = (inCommon[at] ?? 0) + 1;

    const nearest: Neighbour[] = [];
    this.builds.forEach((build, at) => {
      const otherIsWide = build.covers[0] === EVERY_SCOPE;
      const otherSize = otherIsWide ? this.sizeOfEvery : build.covers.length;
      const smaller = Math.min(size, otherSize);
      const shared = isWide || otherIsWide ? smaller : (inCommon[at] ?? 0);
      const similarity = Math.max(
        shared / (size + otherSize - shared),
        (SIZE_WEIGHT * smaller) / Math.max(size, otherSize),
      );
      if (similarity <= (nearest[NEIGHBOURS - 1]?.similarity ?? -1)) return;
      nearest.splice(nearest.findLastIndex((other) => other.similarity >= similarity) + 1, 0, {
        build,
        similarity,
      });
      nearest.length = Math.min(nearest.length, NEIGHBOURS);
    });
    return nearest;
  }
}
