import { SeededRandom } from './seeded-random';

export interface Flakiness {
  /** The share of builds that flake. */
  share: number;
  seed: number;
}

const FLAKY_TESTS = 40;
/** Rerunning the failed tests takes this share of a job. */
export const RERUN_SHARE = 0.15;

/** The flaky tests of a simulated suite. Their rates fall with their rank, so that the first flakes 40 times as often as the last. */
export class FlakyTests {
  private readonly rates = new Map<string, number>();
  private readonly random: SeededRandom;

  /** With a job for each of `scopes`, the tests are dealt out among those in turn. */
  constructor(
    { share, seed }: Flakiness,
    private readonly scopes: readonly string[],
  ) {
    // The trace is drawn from the same seed, and flakes must not follow its numbers.
    this.random = new SeededRandom(-1 - seed);
    const ranks = Array.from({ length: FLAKY_TESTS }, (_, index) => index + 1);
    const total = ranks.reduce((sum, rank) => sum + 1 / rank, 0);
    for (const rank of ranks) this.rates.set(`flaky-${rank}`, 1 - (1 - share) ** (1 / rank / total));
  }

  /** The flaky tests in the job of `scope`. A job with no scope has them all. */
  inJob(scope: string | undefined): string[] {
    const isInJob = (at: number): boolean =>
      scope === undefined || this.scopes[at % this.scopes.length] === scope;
    return [...this.rates.keys()].filter((_, at) => isInJob(at));
  }

  /** Runs some tests, and returns those that fail. A test that is not flaky is here because it is broken. */
  run(tests: readonly string[]): string[] {
    return tests.filter((test) => this.random.uniform() < (this.rates.get(test) ?? 1));
  }
}
