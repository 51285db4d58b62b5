import type { Controls, Entry, Job, Policy } from '../world';
import { Lanes } from './lanes';

/**
 * Builds each change on all ahead of it but those failing now, oldest first, and restarts it when that
 * set changes. With `scoped`, only changes that share a scope count as ahead.
 */
export class Train implements Policy {
  private readonly line = new Map<Entry, Job | undefined>();
  private readonly landed = new Set<Entry>();

  constructor(
    private readonly world: Controls,
    private readonly scoped: boolean,
  ) {}

  arrive(entry: Entry): void {
    this.line.set(entry, undefined);
  }

  react(): void {
    const open = new Lanes(this.scoped);
    const hopeful = new Lanes(this.scoped);
    const unbuilt: [Entry, Entry[]][] = [];
    for (const [entry, last] of this.line) {
      let job = last;
      if (job && !this.builtOn(job, hopeful.ahead(entry))) {
        this.world.cancel(job);
        this.line.set(entry, (job = undefined));
      }
      if (job && job.status !== 'running' && open.ahead(entry).length === 0) {
        this.conclude(entry, job);
        continue;
      }
      if (!job && unbuilt.length < this.world.budget) unbuilt.push([entry, [...hopeful.ahead(entry), entry]]);
      open.add(entry);
      if (job?.status !== 'failed') hopeful.add(entry);
    }
    for (const [entry, path] of unbuilt.slice(0, this.world.freeSlots)) {
      this.line.set(entry, this.world.start(path));
    }
  }

  private builtOn(job: Job, ahead: readonly Entry[]): boolean {
    const beneath = job.entries.filter((entry) => !this.landed.has(entry));
    return beneath.length === ahead.length + 1 && ahead.every((entry, index) => entry === beneath[index]);
  }

  private conclude(entry: Entry, job: Job): void {
    this.line.delete(entry);
    if (job.status === 'failed') return this.world.reject(entry);
    this.landed.add(entry);
    this.world.land(entry);
  }
}
