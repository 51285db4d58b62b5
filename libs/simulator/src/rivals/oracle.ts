import type { Policy, QueuedChange } from '../simulation';
import type { Builds, SimulatedBuild } from './builds';
import { Lanes } from './lanes';

/**
 * Knows every outcome in advance, so it runs one build for each change, oldest first, and lands each lane in
 * order.
 */
export class Oracle implements Policy {
  private readonly line = new Map<QueuedChange, SimulatedBuild | undefined>();
  private readonly willFail = new Set<QueuedChange>();

  constructor(private readonly builds: Builds) {}

  arrive(entry: QueuedChange): void {
    if (this.builds.simulation.brokenBy(entry, this.passingBefore(entry)).length > 0)
      this.willFail.add(entry);
    this.line.set(entry, undefined);
  }

  decide(): void {
    const undecided = new Lanes();
    for (const [entry, build] of this.line) {
      if (!build) {
        if (this.builds.freeSlots === 0) return;
        this.line.set(entry, this.builds.start([...this.passingBefore(entry), entry]));
      } else if (build.status !== 'running' && undecided.ahead(entry).length === 0) {
        this.line.delete(entry);
        if (build.status === 'passed') this.builds.simulation.land(entry);
        else this.builds.simulation.reject(entry);
        continue;
      }
      undecided.add(entry);
    }
  }

  private passingBefore({ number }: QueuedChange): QueuedChange[] {
    return [...this.line.keys()].filter((other) => other.number < number && !this.willFail.has(other));
  }
}
