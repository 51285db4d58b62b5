import type { Policy, QueuedChange } from '../simulation';
import type { Builds, SimulatedBuild } from './builds';
import { Lanes } from './lanes';

/**
 * Builds each change, oldest first, on top of all the changes ahead of it whose builds have not failed, and
 * starts again when that set changes. With `scoped`, only changes that share a scope count as ahead.
 */
export class Train implements Policy {
  private readonly line = new Map<QueuedChange, SimulatedBuild | undefined>();
  readonly landed = new Set<QueuedChange>();

  constructor(
    private readonly builds: Builds,
    private readonly scoped: boolean,
  ) {}

  /** `build` is one of the change alone that still holds. */
  arrive(entry: QueuedChange, build?: SimulatedBuild): void {
    this.line.set(entry, build);
  }

  decide(): void {
    const undecided = new Lanes(this.scoped);
    const notFailed = new Lanes(this.scoped);
    const unbuilt: [QueuedChange, QueuedChange[]][] = [];
    for (const [entry, last] of this.line) {
      let build = last;
      if (build && !this.builtOn(build, notFailed.ahead(entry))) {
        this.builds.cancel(build);
        this.line.set(entry, undefined);
        build = undefined;
      }
      if (build && build.status !== 'running' && undecided.ahead(entry).length === 0) {
        this.conclude(entry, build);
        continue;
      }
      if (!build && unbuilt.length < this.builds.simulation.budget)
        unbuilt.push([entry, [...notFailed.ahead(entry), entry]]);
      undecided.add(entry);
      if (build?.status !== 'failed') notFailed.add(entry);
    }
    for (const [entry, path] of unbuilt.slice(0, this.builds.freeSlots)) {
      this.line.set(entry, this.builds.start(path));
    }
  }

  private builtOn(build: SimulatedBuild, ahead: readonly QueuedChange[]): boolean {
    const beneath = build.entries.filter((entry) => !this.landed.has(entry));
    return beneath.length === ahead.length + 1 && ahead.every((entry, index) => entry === beneath[index]);
  }

  private conclude(entry: QueuedChange, build: SimulatedBuild): void {
    this.line.delete(entry);
    if (build.status === 'failed') return this.builds.simulation.reject(entry);
    this.landed.add(entry);
    this.builds.simulation.land(entry);
  }
}
