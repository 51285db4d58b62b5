import { type JobRule, sharedScope, specOf } from '@landq/planner';
import type { Arrival, Change, Limits } from './change';
import { type Flakiness, FlakyTests, RERUN_SHARE } from './flaky-tests';

/** A change in the simulation, numbered in order of arrival. */
export interface QueuedChange extends Arrival {
  number: number;
}

export interface SimulatedJob {
  readonly id: number;
  /** The changes that are built on top of the target. */
  readonly entries: readonly QueuedChange[];
  /** The change that gives it its length and its scopes. It is the last entry, unless there is none. */
  readonly head: QueuedChange;
  /** The one scope that it tests, in a trace with a job for each. Under `rules`, it is the job's key. */
  readonly scope?: string;
  status: 'running' | 'passed' | 'failed' | 'cancelled';
  /** The tests that failed in it, or in its last rerun. It is empty while it runs. */
  failedTests: readonly string[];
}

export type JobOrder = Pick<SimulatedJob, 'entries' | 'head' | 'scope'>;

/** All that a policy may do to the simulated CI and target. */
export interface SimulationControls extends Limits {
  readonly nowSec: number;
  readonly freeSlots: number;
  /** A policy sets this to be called at that time, if nothing happens before. */
  wakeSec?: number;
  /** Whether the trace has a job for each scope. */
  readonly hasJobs: boolean;
  /** Whether jobs write test reports, so that failed tests can be rerun. */
  readonly hasReports: boolean;
  start(order: JobOrder): SimulatedJob;
  /** Runs some tests of a job that has just failed again, in the same slot. */
  rerun(job: SimulatedJob, tests: readonly string[]): void;
  /** Starts a new job of the same content. */
  repeat(job: SimulatedJob): SimulatedJob;
  cancel(job: SimulatedJob): void;
  land(entry: QueuedChange): void;
  reject(entry: QueuedChange): void;
}

export interface Policy {
  /** This is called for a change that is pushed before it is ready. */
  push?(entry: QueuedChange): void;
  arrive(entry: QueuedChange): void;
  /** This is called after every arrival and after the end of every job. */
  decide(): void;
}

export interface Measurements {
  landed: number;
  rejected: number;
  p50Sec: number;
  p95Sec: number;
  ciSec: number;
  /** Each job counts as one. */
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
  readonly rules?: readonly JobRule[];
  private readonly changes: Map<string, Change>;
  private readonly clashes = new Map<string, { with: string; scope: string }[]>();
  readonly hasJobs: boolean;
  private readonly running = new Map<SimulatedJob, Run>();
  /** The broken tests that are in each job. */
  private readonly brokenIn = new WeakMap<SimulatedJob, string[]>();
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
    const scopes = new Set(trace.flatMap(({ jobSec = {} }) => Object.keys(jobSec)));
    this.hasJobs = scopes.size > 0;
    if (flakiness?.share) this.flakyTests = new FlakyTests(flakiness, [...scopes].sort());
    this.budget = limits.budget;
    this.maxChangesPerBuild = limits.maxChangesPerBuild;
    this.rules = limits.rules;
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
    const events = this.eventsFor(policy);
    let next = 0;
    while (next < events.length || this.running.size > 0 || this.wakeSec !== undefined) {
      let nowSec = Math.min(events[next]?.sec ?? Infinity, this.wakeSec ?? Infinity);
      for (const { endSec } of this.running.values()) nowSec = Math.min(nowSec, endSec);
      this.nowSec = nowSec;
      for (const [job, { endSec, failedTests }] of this.running) {
        if (endSec === nowSec) this.end(job, failedTests.length === 0 ? 'passed' : 'failed');
      }
      while (events[next]?.sec === nowSec) events[next++]?.happen();
      policy.decide();
      yield;
    }
    if (this.inFlight.size > 0)
      throw new Error(`The policy stalled with ${this.inFlight.size} changes in flight`);
  }

  /** The pushes and arrivals, in order. */
  private eventsFor(policy: Policy): { sec: number; happen(): void }[] {
    const events = this.trace
      .toSorted((a, b) => a.atSec - b.atSec)
      .flatMap(({ id, atSec, pushedSec = atSec, scopes, estimateSec, priority, jobSec }, at) => {
        const listed = jobSec && this.scopesOfJobs(Object.keys(jobSec).sort());
        const entry = { id, atSec, scopes, estimateSec, priority, listed, number: at + 1 };
        const arrive = (): void => {
          this.inFlight.add(entry);
          policy.arrive(entry);
        };
        const push = { sec: pushedSec, happen: () => policy.push?.(entry) };
        return [...(policy.push && pushedSec < atSec ? [push] : []), { sec: atSec, happen: arrive }];
      });
    return events.sort((a, b) => a.sec - b.sec);
  }

  private scopesOfJobs(names: string[]): string[] {
    return this.rules ? [...new Set(names.flatMap((key) => specOf(key).scope ?? []))] : names;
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

  start(order: JobOrder): SimulatedJob {
    const { entries, head, scope } = order;
    const isTested = (broken: string): boolean =>
      scope === undefined ? sharedScope(head.scopes, [broken]) !== undefined : broken === scope;
    const broken = [...this.brokenOnTarget, ...entries.flatMap((entry) => this.brokenBy(entry, entries))];
    return this.startWholeRun(
      order,
      broken.filter(isTested).map((name) => `broken in ${name}`),
    );
  }

  repeat(job: SimulatedJob): SimulatedJob {
    return this.startWholeRun(job, this.brokenIn.get(job) ?? []);
  }

  rerun(job: SimulatedJob, tests: readonly string[]): void {
    this.takeSlot(job, RERUN_SHARE * this.lengthOf(job), this.flakyTests?.run(tests) ?? [...tests]);
  }

  /** How long a job takes if it passes. Only a rival may call it. */
  lengthOf({ head, scope, entries = [] }: Omit<JobOrder, 'entries'> & Partial<JobOrder>): number {
    if (scope === undefined) return this.changes.get(head.id)?.buildSec ?? 0;
    const secIn = ({ id }: QueuedChange): number | undefined => this.changes.get(id)?.jobSec?.[scope];
    // A shared build also has jobs that its head does not need.
    return secIn(head) ?? entries.map(secIn).findLast((sec) => sec !== undefined) ?? 0;
  }

  /** A broken job ends early. A flake shows only at the end. */
  private startWholeRun({ entries, head, scope }: JobOrder, broken: string[]): SimulatedJob {
    const job: SimulatedJob = {
      id: ++this.counts.builds,
      entries,
      head,
      scope,
      status: 'running',
      failedTests: [],
    };
    this.brokenIn.set(job, broken);
    const sec = this.lengthOf(job);
    if (broken.length > 0) this.takeSlot(job, sec * (this.changes.get(head.id)?.failAt ?? 1), broken);
    else this.takeSlot(job, sec, this.flakyTests?.run(this.flakyTests.inJob(scope)) ?? []);
    return job;
  }

  private takeSlot(job: SimulatedJob, sec: number, failedTests: string[]): void {
    if (this.freeSlots <= 0) throw new Error('The policy went over its budget');
    job.status = 'running';
    job.failedTests = [];
    this.running.set(job, { startSec: this.nowSec, endSec: this.nowSec + sec, failedTests });
  }

  cancel(job: SimulatedJob): void {
    this.end(job, 'cancelled');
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

  private end(job: SimulatedJob, status: SimulatedJob['status']): void {
    const run = this.running.get(job);
    if (!run) return;
    this.running.delete(job);
    this.counts.ciSec += this.nowSec - run.startSec;
    job.status = status;
    job.failedTests = run.failedTests;
  }
}
