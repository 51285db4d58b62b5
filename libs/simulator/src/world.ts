import type { Arrival, Change, Limits } from './change';

/** A change in the simulation, numbered in order of arrival. */
export interface Entry extends Arrival {
  number: number;
}

export interface Job {
  readonly id: number;
  /** The head is last. */
  readonly entries: readonly Entry[];
  status: 'running' | 'passed' | 'failed' | 'cancelled';
}

/** All that a policy may do to the simulated CI and target. */
export interface Controls extends Limits {
  readonly nowSec: number;
  readonly freeSlots: number;
  start(entries: readonly Entry[]): Job;
  cancel(job: Job): void;
  land(entry: Entry): void;
  reject(entry: Entry): void;
}

export interface Policy {
  arrive(entry: Entry): void;
  /** Called after every arrival and every end of a build. */
  react(): void;
}

export interface Figures {
  landed: number;
  rejected: number;
  p50Sec: number;
  p95Sec: number;
  ciSec: number;
  builds: number;
  red: number;
}

/** Nearest rank; 0 for no values. */
export function percentile(values: readonly number[], share: number): number {
  return values.toSorted((a, b) => a - b)[Math.ceil(share * values.length) - 1] ?? 0;
}

/** The simulated CI and target. It alone holds the hidden fields, and it judges landings by them alone. */
export class World implements Controls {
  nowSec = 0;
  readonly budget: number;
  readonly maxChangesPerBuild: number;
  private readonly changes: Map<string, Change>;
  private readonly clashes = new Map<string, { with: string; scope: string }[]>();
  private readonly running = new Map<Job, { startSec: number; endSec: number; passes: boolean }>();
  private readonly open = new Set<Entry>();
  private readonly landed = new Set<string>();
  private readonly brokenOnTarget = new Set<string>();
  private readonly waits: number[] = [];
  private readonly counts = { rejected: 0, ciSec: 0, builds: 0, red: 0 };

  constructor(
    private readonly trace: readonly Change[],
    limits: Limits,
  ) {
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

  get freeSlots(): number {
    return this.budget - this.running.size;
  }

  run(policy: Policy): Figures {
    const arrivals = this.trace.toSorted((a, b) => a.atSec - b.atSec);
    for (let next = 0; next < arrivals.length || this.running.size > 0;) {
      let nowSec = arrivals[next]?.atSec ?? Infinity;
      for (const { endSec } of this.running.values()) nowSec = Math.min(nowSec, endSec);
      this.nowSec = nowSec;
      for (const [job, { endSec, passes }] of this.running) {
        if (endSec === nowSec) this.end(job, passes ? 'passed' : 'failed');
      }
      for (let change = arrivals[next]; change?.atSec === nowSec; change = arrivals[next]) {
        const { id, atSec, scopes, estimateSec, priority } = change;
        const entry = { id, atSec, scopes, estimateSec, priority, number: ++next };
        this.open.add(entry);
        policy.arrive(entry);
      }
      policy.react();
    }
    if (this.open.size > 0) throw new Error(`The policy stalled with ${this.open.size} changes in flight`);

    const { rejected, ciSec, builds, red } = this.counts;
    const waitSec = (share: number): number => Math.round(percentile(this.waits, share));
    const [p50Sec, p95Sec] = [waitSec(0.5), waitSec(0.95)];
    return { landed: this.landed.size, rejected, p50Sec, p95Sec, ciSec: Math.round(ciSec), builds, red };
  }

  start(entries: readonly Entry[]): Job {
    const head = this.changes.get(entries.at(-1)?.id ?? '');
    if (!head) throw new Error('A simulated build needs a head');
    if (this.freeSlots <= 0) throw new Error('The policy went over its budget');
    const covered = (scope: string): boolean =>
      scope === '*' || head.scopes.includes(scope) || head.scopes.includes('*');
    const broken = [...this.brokenOnTarget, ...entries.flatMap((entry) => this.brokenBy(entry, entries))];
    const passes = !broken.some(covered);

    const job: Job = { id: ++this.counts.builds, entries, status: 'running' };
    const endSec = this.nowSec + head.buildSec * (passes ? 1 : head.failAt);
    this.running.set(job, { startSec: this.nowSec, endSec, passes });
    return job;
  }

  cancel(job: Job): void {
    this.end(job, 'cancelled');
  }

  land(entry: Entry): void {
    this.close(entry);
    const broken = this.brokenBy(entry, []);
    if (broken.length > 0) this.counts.red++;
    for (const scope of broken) this.brokenOnTarget.add(scope);
    this.landed.add(entry.id);
    this.waits.push(this.nowSec - entry.atSec);
  }

  reject(entry: Entry): void {
    this.close(entry);
    this.counts.rejected++;
  }

  /** The scopes that `entry` breaks on the target plus `company`. Of the policies, only the oracle may ask. */
  brokenBy({ id }: Entry, company: readonly Entry[]): string[] {
    const own = this.changes.get(id)?.breaks;
    const shared = (this.clashes.get(id) ?? [])
      .filter((clash) => this.landed.has(clash.with) || company.some((other) => other.id === clash.with))
      .map((clash) => clash.scope);
    return own === undefined ? shared : [own, ...shared];
  }

  private close(entry: Entry): void {
    if (!this.open.delete(entry)) throw new Error(`The policy gave ${entry.id} a second verdict`);
  }

  private end(job: Job, status: Job['status']): void {
    const run = this.running.get(job);
    if (!run) return;
    this.running.delete(job);
    this.counts.ciSec += this.nowSec - run.startSec;
    job.status = status;
  }
}
