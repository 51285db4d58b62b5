import type { Entry, Job, Policy, World } from '../world';
import { Lanes } from './lanes';

/** Knows every outcome, so it runs one build a change, oldest first, and lands each lane in order. */
export class Oracle implements Policy {
  private readonly line = new Map<Entry, Job | undefined>();
  private readonly doomed = new Set<Entry>();

  constructor(private readonly world: World) {}

  arrive(entry: Entry): void {
    if (this.world.brokenBy(entry, this.soundBefore(entry)).length > 0) this.doomed.add(entry);
    this.line.set(entry, undefined);
  }

  react(): void {
    const open = new Lanes();
    for (const [entry, job] of this.line) {
      if (!job) {
        if (this.world.freeSlots === 0) return;
        this.line.set(entry, this.world.start([...this.soundBefore(entry), entry]));
      } else if (job.status !== 'running' && open.ahead(entry).length === 0) {
        this.line.delete(entry);
        if (job.status === 'passed') this.world.land(entry);
        else this.world.reject(entry);
        continue;
      }
      open.add(entry);
    }
  }

  private soundBefore({ number }: Entry): Entry[] {
    return [...this.line.keys()].filter((other) => other.number < number && !this.doomed.has(other));
  }
}
