import { isFlaky, type TestCounts, triage, triageRerun } from '@landq/test-reports';
import type { SimulatedJob, SimulationControls } from './simulation';

/** The runs of one planned job: a whole run, a rerun of its failed tests, and perhaps more whole runs. */
export interface Attempts {
  simulated: SimulatedJob;
  /** The failed tests of each earlier whole run. */
  earlier: (readonly string[])[];
  /** While tests are rerun: all that failed in the whole run. */
  rerunOf?: readonly string[];
  /** The tests that have failed and passed here. They count as flakes once the job's content has landed. */
  flakes: string[];
}

export const firstAttempt = (simulated: SimulatedJob): Attempts => ({
  simulated,
  earlier: [],
  flakes: [],
});

/** Treats failed tests as a live queue with `reports` and `rerun` does, through the same rules. */
export class TestKeeper {
  private readonly counts = new Map<string, TestCounts & { scope?: string }>();

  constructor(private readonly simulation: SimulationControls) {}

  /** Acts on the end of a whole run or a rerun, and returns the job's status. */
  judge(attempts: Attempts): 'running' | 'passed' | 'failed' {
    const { simulated, rerunOf, earlier } = attempts;
    const failed = rerunOf ?? simulated.failedTests;
    attempts.rerunOf = undefined;
    const step = rerunOf
      ? triageRerun(simulated.failedTests)
      : triage({ failed, earlier, isUnreliable: (test) => this.isFlaky(test), canRerun: true });
    if (!rerunOf) this.countWholeRun(failed, simulated.scope);

    if (failed.length === 0) {
      attempts.flakes = earlier.flat();
      return 'passed';
    }
    if (step.next === 'fail') return 'failed';
    if (step.next === 'rerun') {
      attempts.rerunOf = failed;
      this.simulation.rerun(simulated, step.tests);
    } else {
      earlier.push(failed);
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

  private isFlaky(test: string): boolean {
    const counts = this.counts.get(test);
    return counts !== undefined && isFlaky(counts);
  }

  private countWholeRun(failed: readonly string[], scope: string | undefined): void {
    for (const test of failed)
      if (!this.counts.has(test)) this.counts.set(test, { runs: 0, flakes: 0, cleanRuns: 0, scope });
    for (const [test, counts] of this.counts) {
      if (counts.scope !== scope) continue;
      counts.runs++;
      if (!failed.includes(test)) counts.cleanRuns++;
    }
  }
}
