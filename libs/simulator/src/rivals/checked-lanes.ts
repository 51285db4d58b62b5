import { sharedScope } from '@landq/planner';
import type { Policy, QueuedChange } from '../simulation';
import type { Builds, SimulatedBuild } from './builds';
import { Train } from './train';

/** The checks of pushes get slots after every build of the line. */
const AFTER_THE_LINE = 1e15;

interface Check {
  build: SimulatedBuild;
  /** How many changes had landed when it began. */
  landedBefore: number;
  isReady: boolean;
}

/**
 * Checks each push, and lets a change join the lanes once it is ready and its check has passed. It lands on that check
 * if nothing that shares a scope with it has landed since, or is ahead of it.
 */
export class CheckedLanes implements Policy {
  private readonly lanes: Train;
  private readonly checks = new Map<QueuedChange, Check>();

  constructor(private readonly builds: Builds) {
    this.lanes = new Train(builds, true);
  }

  push(entry: QueuedChange): Check {
    const build = this.builds.start([entry], AFTER_THE_LINE + this.builds.simulation.nowSec);
    const check = { build, landedBefore: this.lanes.landed.size, isReady: false };
    this.checks.set(entry, check);
    return check;
  }

  arrive(entry: QueuedChange): void {
    (this.checks.get(entry) ?? this.push(entry)).isReady = true;
  }

  decide(): void {
    for (const [entry, { build, landedBefore, isReady }] of this.checks) {
      if (!isReady || build.status === 'running') continue;
      this.checks.delete(entry);
      const since = [...this.lanes.landed].slice(landedBefore);
      const isStale = since.some(({ scopes }) => sharedScope(scopes, entry.scopes));
      if (build.status === 'failed') this.builds.simulation.reject(entry);
      else this.lanes.arrive(entry, isStale ? undefined : build);
    }
    this.lanes.decide();
  }
}
