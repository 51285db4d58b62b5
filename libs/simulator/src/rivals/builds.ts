import type { JobOrder, Policy, QueuedChange, SimulatedJob, Simulation } from '../simulation';

export interface SimulatedBuild {
  /** The changes that are built on top of the target, with the head last. */
  readonly entries: readonly QueuedChange[];
  status: SimulatedJob['status'];
  /** When it ended. It is infinite while the build runs. */
  endSec: number;
}

interface OpenBuild {
  /** The lowest gets slots first. */
  rank: number;
  waiting: JobOrder[];
  started: SimulatedJob[];
}

/**
 * CI as a rival sees it, which is in whole builds. If the trace has jobs, they get slots in the order of the line, and a
 * build's longest first. The first that fails stops the others.
 */
export class Builds {
  private readonly open = new Map<SimulatedBuild, OpenBuild>();
  /** How many builds the rival has asked for since slots were last given out. */
  private asked = 0;

  constructor(readonly simulation: Simulation) {}

  get freeSlots(): number {
    return this.simulation.freeSlots - this.asked;
  }

  /** Returns a policy that lets `rival` decide between the end of some jobs and the start of others. */
  around(rival: Policy): Policy {
    return {
      push: rival.push?.bind(rival),
      arrive: (entry) => rival.arrive(entry),
      decide: () => {
        this.endBuilds();
        rival.decide();
        this.fillSlots();
      },
    };
  }

  /** Without `rank`, its place in the line decides when it gets slots. */
  start(entries: readonly QueuedChange[], rank?: number): SimulatedBuild {
    const head = entries.at(-1);
    if (!head) throw new Error('A simulated build needs a head');
    const build: SimulatedBuild = { entries, status: 'running', endSec: Infinity };
    const waiting = (head.listed ?? [undefined])
      .map((scope) => ({ entries, head, scope }))
      .sort((a, b) => this.simulation.lengthOf(b) - this.simulation.lengthOf(a));
    this.open.set(build, { rank: rank ?? head.number, waiting, started: [] });
    this.asked++;
    return build;
  }

  cancel(build: SimulatedBuild): void {
    this.end(build, 'cancelled');
  }

  private end(build: SimulatedBuild, status: SimulatedBuild['status']): void {
    const jobs = this.open.get(build);
    if (!jobs) return;
    for (const job of jobs.started) this.simulation.cancel(job);
    this.open.delete(build);
    Object.assign(build, { status, endSec: this.simulation.nowSec });
  }

  private endBuilds(): void {
    for (const [build, { waiting, started }] of this.open) {
      if (started.some(({ status }) => status === 'failed')) this.end(build, 'failed');
      else if (waiting.length === 0 && started.every(({ status }) => status === 'passed'))
        this.end(build, 'passed');
    }
  }

  private fillSlots(): void {
    this.asked = 0;
    const builds = [...this.open.values()].filter(({ waiting }) => waiting.length > 0);
    for (const { waiting, started } of builds.sort((a, b) => a.rank - b.rank))
      for (const order of waiting.splice(0, this.simulation.freeSlots))
        started.push(this.simulation.start(order));
  }
}
