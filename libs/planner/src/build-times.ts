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

/** How many of the latest passed builds the estimates are drawn from. */
export const BUILDS_REMEMBERED = 400;
/** How many of the most similar builds go into one estimate. */
const NEIGHBOURS = 10;
/** Similarity is raised to this power, so that a near match outweighs many distant ones. */
const SHARPNESS = 4;
const FIRST_GUESS_SEC = 600;
/** Shorter lengths, and those from a clock that jumped back, count as this. */
const SHORTEST_SEC = 0.1;
const ERRORS_MEASURED = 50;

/**
 * Estimates a build's length from the passed builds with the most similar scopes. A build of `[web, ui]` is like one
 * of `[web]` by a half, since they share one of two scopes. The estimate is the neighbours' weighted geometric mean.
 */
export class BuildTimes {
  private readonly scopeSets: ReadonlySet<string>[];
  /** How many scopes `*` stands for: all that have been seen, and one more. */
  private readonly sizeOfEvery: number;
  private readonly cached = new Map<string, Estimate>();

  /** The builds are given newest first. */
  constructor(private readonly builds: readonly TimedBuild[]) {
    this.scopeSets = builds.map(({ covers }) => scopeSetOf(covers));
    const seen = new Set([EVERY_SCOPE]);
    for (const { covers } of builds) for (const scope of covers) seen.add(scope);
    this.sizeOfEvery = seen.size;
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
    // The sort is stable, so the newest of equally similar builds are taken.
    const neighbours = this.builds
      .map((build, at) => ({ build, weight: this.similarity(scopes, at) ** SHARPNESS }))
      .sort((a, b) => b.weight - a.weight)
      .slice(0, NEIGHBOURS);

    let [sumOfLogs, sumOfWeights] = [0, 0];
    for (const { build, weight } of neighbours) {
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

  /** The share of their scopes that two builds have in common. With none in common, a like size counts a little. */
  private similarity(scopes: Scopes, at: number): number {
    const other = this.scopeSets[at] ?? new Set();
    const size = isEvery(scopes) ? Math.max(this.sizeOfEvery, 2) : scopes.length;
    const otherSize = other.has(EVERY_SCOPE) ? Math.max(this.sizeOfEvery, 2) : other.size;
    const smaller = Math.min(size, otherSize);

    let shared = smaller;
    if (!isEvery(scopes) && !other.has(EVERY_SCOPE)) {
      shared = 0;
      for (const scope of scopes) if (other.has(scope)) shared++;
    }
    return Math.max(shared / (size + otherSize - shared), (0.2 * smaller) / Math.max(size, otherSize));
  }
}

const scopeSets = new WeakMap<Scopes, ReadonlySet<string>>();

/** The same builds are given again after every pass, so their sets are kept. */
function scopeSetOf(scopes: Scopes): ReadonlySet<string> {
  let set = scopeSets.get(scopes);
  if (!set) scopeSets.set(scopes, (set = new Set(scopes)));
  return set;
}
