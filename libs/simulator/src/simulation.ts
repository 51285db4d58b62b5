import type { Arrival, Change, Limits } from './change';
import { type Flakiness, FlakyTests, RERUN_SHARE } from './flaky-tests';

/** A change in the simulation, numbered in order of arrival. */
export interface QueuedChange extends Arrival {
  number: number;
}

export interface SimulatedBuild {
  readonly id: number;
  /** The changes that are built on top of the target, with the head last. */
  readonly entries: readonly QueuedChange[];
  status: 'running' | 'passed' | 'failed' | 'cancelled';
  /** When it ended. It is infinite while the build runs. */
  endSec: number;
  /** The tests that failed in it, or in its last rerun. It is empty while it runs. */
  failedTests: readonly string[];
}

/** All that a policy may do to the simulated CI and target. */
export interface SimulationControls extends Limits {
  readonly nowSec: number;
  readonly freeSlots: number;
  /** A policy sets this to be called at that time, if nothing happens before. */
  wakeSec?: number;
  start(entries: readonly QueuedChange[]): SimulatedBuild;
  /** Builds the target alone in the scopes of a change. That takes as long as the change's own build. */
  startTargetCheck(like: QueuedChange): SimulatedBuild;
  /** Whether builds write test reports, so that failed tests can be rerun. */
  readonly hasReports: boolean;
  /** Runs some tests of a build that has just failed again, in the same slot. */
  rerun(build: SimulatedBuild, tests: readonly string[]): void;
  /** Starts a new build of the same content. */
  repeat(build: SimulatedBuild): SimulatedBuild;
  cancel(build: SimulatedBuild): void;
  land(entry: QueuedChange): void;
  reject(entry: QueuedChange): void;
}

export interface Policy {
  arrive(entry: QueuedChange): void;
  /** This is called after every arrival and after the end of every build. */
  decide(): void;
}

export interface Measurements {
  landed: number;
  rejected: number;
  p50Sec: number;
  p95Sec: number;
  ciSec: number;
  builds: number;
  red: number;
  /** Good changes that were rejected. */
  blamed: number;
}

interface Run {
  startSec: number;
  endSec: number;
  failedTests: string[];
}

/** Returns a percentile by the nearest-rank method, or 0 if there are no values. */
export function percentile(values: readonly number[], share: number): number {
  return values.toSorted((a, b) => a - b)[Math.ceil(share * values.length) - 1] ?? 0;
}

/**
 * The simulated CI and target. Only this class knows which changes are broken, and it uses that to count the
 * landings that break the target, whatever the policy believes.
 */
export class Simulation implements SimulationControls {
  nowSec = 0;
  wakeSec?: number;
  readonly budget: number;
  readonly maxChangesPerBuild: number;
  private readonly changes: Map<string, Change>;
  private readonly clashes = new Map<string, { with: string; scope: string }[]>();
  private readonly running = new Map<SimulatedBuild, Run>();
  /** The change that gives each build its length, and the broken tests that are in it. */
  private readonly contents = new WeakMap<SimulatedBuild, { head: Change; broken: string[] }>();
  private readonly flakyTests?: FlakyTests;
  private readonly inFlight = new Set<QueuedChange>();
  private readonly landed = new Set<string>();
  private readonly brokenOnTarget = new Set<string>();
  private readonly waits: number[] = [];
  private readonly counts = { rejected: 0, ciSec: 0, builds: 0, red: 0, blamed: 0 };

  constructor(
    private readonly trace: readonly Change[],
    limits: Limits,
    flakiness?: Flakiness,
  ) {
    if (flakiness?.share) this.flakyTests = new FlakyTests(flakiness);
    this.budget = limits.budget;
    this.maxChangesPerBuild = limits.maxChangesPerBuild;
    this.changes = new Map(trace.map((change) => [change.id, change]));
    for (const { id } of trace) this.clashes.set(id, []);
    for (const { id, clashes = [] } of trace) {
      for (const clash of clashes) {
        this.clashes.get(id)?.push(clash);
        this.clashes.get(clash.with)?.push({ with: id, scope: clash.scope });
      }
    }
  }

  get hasReports(): boolean {
    return this.flakyTests !== undefined;
  }

  get freeSlots(): number {
    return this.budget - this.running.size;
  }

  /** Plays the trace to its end, and yields after each moment at which something happens. */
  *play(policy: Policy): Generator<void> {
    const arrivals = this.trace.toSorted((a, b) => a.atSec - b.atSec);
    let next = 0;
    while (next < arrivals.length || this.running.size > 0 || this.wakeSec !== undefined) {
      let nowSec = Math.min(arrivals[next]?.atSec ?? Infinity, this.wakeSec ?? Infinity);
      for (const { endSec } of this.running.values()) nowSec = Math.min(nowSec, endSec);
      this.nowSec = nowSec;
      for (const [build, { endSec, failedTests }] of this.running) {
        if (endSec === nowSec) this.end(build, failedTests.length === 0 ? 'passed' : 'failed');
      }
      for (let change = arrivals[next]; change?.atSec === nowSec; change = arrivals[next]) {
        const { id, atSec, scopes, estimateSec, priority } = change;
        const entry = { id, atSec, scopes, estimateSec, priority, number: ++next };
        this.inFlight.add(entry);
        policy.arrive(entry);
      }
      policy.decide();
      yield;
    }
    if (this.inFlight.size > 0)
      throw new Error(`The policy stalled with ${this.inFlight.size} changes in flight`);
  }

  measure(scale = 1): Measurements {
    const { rejected, ciSec, builds, red, blamed } = this.counts;
    const waitSec = (share: number): number => Math.round(percentile(this.waits, share) * scale);
    const [p50Sec, p95Sec] = [waitSec(0.5), waitSec(0.95)];
    return {
      landed: this.landed.size,
      rejected,
      p50Sec,
      p95Sec,
      ciSec: Math.round(ciSec * scale),
      builds,
      red,
      blamed,
    };
  }

  start(entries: readonly QueuedChange[]): SimulatedBuild {
    return this.startBuild(entries, entries.at(-1));
  }

  startTargetCheck(like: QueuedChange): SimulatedBuild {
    return this.startBuild([], like);
  }

  private startBuild(entries: readonly QueuedChange[], last: QueuedChange | undefined): SimulatedBuild {
    const head = last && this.changes.get(last.id);
    if (!head) throw new Error('A simulated build needs a head');
    const covered = (scope: string): boolean =>
      scope === '*' || head.scopes.includes(scope) || head.scopes.includes('*');
    const broken = [...this.brokenOnTarget, ...entries.flatMap((entry) => this.brokenBy(entry, entries))];
    return this.startWholeRun(entries, {
      head,
      broken: broken.filter(covered).map((scope) => `broken in ${scope}`),
    });
  }

  repeat(build: SimulatedBuild): SimulatedBuild {
    return this.startWholeRun(build.entries, this.contentOf(build));
  }

  rerun(build: SimulatedBuild, tests: readonly string[]): void {
    this.takeSlot(
      build,
      RERUN_SHARE * this.contentOf(build).head.buildSec,
      this.flakyTests?.run(tests) ?? [...tests],
    );
  }

  private contentOf(build: SimulatedBuild): { head: Change; broken: string[] } {
    const content = this.contents.get(build);
    if (!content) throw new Error(`Build ${build.id} was never started`);
    return content;
  }

  /** A broken build ends early. A flake shows only at the end. */
  private startWholeRun(
    entries: readonly QueuedChange[],
    content: { head: Change; broken: string[] },
  ): SimulatedBuild {
    const { head, broken } = content;
    const build: SimulatedBuild = {
      id: ++this.counts.builds,
      entries,
      status: 'running',
      endSec: Infinity,
      failedTests: [],
    };
    this.contents.set(build, content);
    if (broken.length > 0) this.takeSlot(build, head.buildSec * head.failAt, broken);
    else this.takeSlot(build, head.buildSec, this.flakyTests?.run() ?? []);
    return build;
  }

  private takeSlot(build: SimulatedBuild, sec: number, failedTests: string[]): void {
    if (this.freeSlots <= 0) throw new Error('The policy went over its budget');
    build.status = 'running';
    build.endSec = Infinity;
    build.failedTests = [];
    this.running.set(build, { startSec: this.nowSec, endSec: this.nowSec + sec, failedTests });
  }

  cancel(build: SimulatedBuild): void {
    this.end(build, 'cancelled');
  }

  land(entry: QueuedChange): void {
    this.removeFromFlight(entry);
    const broken = this.brokenBy(entry, []);
    if (broken.length > 0) this.counts.red++;
    for (const scope of broken) this.brokenOnTarget.add(scope);
    this.landed.add(entry.id);
    this.waits.push(this.nowSec - entry.atSec);
  }

  reject(entry: QueuedChange): void {
    this.removeFromFlight(entry);
    this.counts.rejected++;
    if (this.brokenBy(entry, []).length === 0) this.counts.blamed++;
  }

  /**
   * Returns the scopes that `entry` breaks on the target plus `alongside`. Only the oracle policy may call
   * it.
   */
  brokenBy({ id }: QueuedChange, alongside: readonly QueuedChange[]): string[] {
    const own = this.changes.get(id)?.breaks;
    const clashing = (this.clashes.get(id) ?? [])
      .filter((clash) => this.landed.has(clash.with) || alongside.some((other) => other.id === clash.with))
      .map((clash) => clash.scope);
    return own === undefined ? clashing : [own, ...clashing];
  }

  private removeFromFlight(entry: QueuedChange): void {
    if (!this.inFlight.delete(entry)) throw new Error(`The policy gave ${entry.id} a second verdict`);
  }

  private end(build: SimulatedBuild, status: SimulatedBuild['status']): void {
    const run = this.running.get(build);
    if (!run) return;
    this.running.delete(build);
    this.counts.ciSec += this.nowSec - run.startSec;
    build.status = status;
    build.endSec = this.nowSec;
    build.failedTests = run.failedTests;
  }
}
