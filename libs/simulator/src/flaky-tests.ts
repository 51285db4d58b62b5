import { SeededRandom } from './seeded-random';

export interface Flakiness {
  /** The share of builds that flake. */
  share: number;
  seed: number;
}

const FLAKY_TESTS = 40;
/** Rerunning the failed tests takes this share of a build. */
export const RERUN_SHARE = 0.15;

/** The flaky tests of a simulated suite. Their rates fall with their rank, so that the first flakes 40 times as often as the last. */
export class FlakyTests {
  private readonly rates = new Map<string, number>();
  private readonly random: SeededRandom;

  constructor({ share, seed }: Flakiness) {
    // The trace is drawn from the same seed, and flakes must not follow its numbers.
    this.random = new SeededRandom(-1 - seed);
    const ranks = Array.from({ length: FLAKY_TESTS }, (_, index) => index + 1);
    const total = ranks.reduce((sum, rank) => sum + 1 / rank, 0);
    for (const rank of ranks) this.rates.set(`flaky-${rank}`, 1 - (1 - share) ** (1 / rank / total));
  }

  /** Runs some tests, by default all, and returns those that fail. A test that is not flaky is here because it is broken. */
  run(tests: Iterable<string> = this.rates.keys()): string[] {
    return [...tests].filter((test) => this.random.uniform() < (this.rates.get(test) ?? 1));
  }
}
