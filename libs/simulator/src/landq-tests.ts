import { isFlaky, type FailedRun, type TestCounts, triage } from '@landq/flakes';
import type { SimulatedBuild, SimulationControls } from './simulation';

/** The runs of one planned build: a whole run, the reruns of its failed tests, and perhaps more whole runs. */
export interface Attempts {
  simulated: SimulatedBuild;
  /** The failed tests of each earlier whole run. */
  earlier: string[][];
  failure?: FailedRun;
  /** The tests that have passed in each rerun of `failure`, and those that are being rerun now. */
  reruns: Set<string>[];
  rerunning?: string[];

  /** The tests that have failed and passed here. They count as flakes once the build's content has landed. */
  flakes: string[];
}

export const firstAttempt = (simulated: SimulatedBuild): Attempts => ({
  simulated,
  earlier: [],
  reruns: [],
  flakes: [],
});

/** Treats failed tests as a live queue with `reports` and `rerun` does, through the same rules. */
export class TestKeeper {
  private readonly counts = new Map<string, TestCounts>();

  constructor(private readonly simulation: SimulationControls) {}

  /** Acts on the end of a whole run or a rerun, and returns the build's status. */
  judge(attempts: Attempts): 'running' | 'passed' | 'failed' {
    const { simulated, rerunning, earlier } = attempts;
    const { failedTests } = simulated;
    if (rerunning) attempts.reruns.push(new Set(rerunning.filter((test) => !failedTests.includes(test))));
    else attempts.failure = this.countWholeRun(failedTests, earlier);
    attempts.rerunning = undefined;

    const { failure } = attempts;
    const step = failure ? triage(failure, attempts.reruns) : ({ next: 'pass' } as const);
    const failed = [...(failure?.failed.keys() ?? [])];
    if (step.next === 'fail') return 'failed';
    if (step.next === 'pass') {
      attempts.flakes = [...earlier.flat(), ...failed];
      return 'passed';
    }
    if (step.next === 'rerun') {
      attempts.rerunning = step.tests;
      this.simulation.rerun(simulated, step.tests);
    } else {
      earlier.push(failed);
      attempts.reruns = [];

      attempts.simulated = this.simulation.repeat(simulated);
    }
    return 'running';
  }

  countFlakes({ flakes }: Attempts): void {
    for (const test of flakes.splice(0)) {
      const counts = this.counts.get(test);
      if (counts) Object.assign(counts, { flakes: counts.flakes + 1, cleanRuns: 0 });
    }
  }

  private countWholeRun(failedTests: readonly string[], earlier: string[][]): FailedRun | undefined {
    const standingOf = (counts?: TestCounts): 'flaky' | 'steady' =>
      counts && isFlaky(counts) ? 'flaky' : 'steady';
    const failed = new Map(failedTests.map((test) => [test, standingOf(this.counts.get(test))]));
    for (const test of failedTests)
      if (!this.counts.has(test)) this.counts.set(test, { runs: 0, flakes: 0, cleanRuns: 0 });
    for (const [test, counts] of this.counts) {
      counts.runs++;
      if (!failed.has(test)) counts.cleanRuns++;
    }
    if (failed.size === 0) return undefined;
    return {
      failed,
      completeness: 'whole',
      earlierRuns: earlier.length,
      failedBefore: new Set(earlier.flat()),
      canRerun: true,
    };
  }
}
