import { coversAll } from '@landq/planner';
import type { Policy, QueuedChange } from '../simulation';
import type { Builds, SimulatedBuild } from './builds';

interface Group {
  entries: QueuedChange[];
  build?: SimulatedBuild;
}

/**
 * A train in which waiting changes share a build when slots are short. When a group passes, it lands with all
 * the groups before it. When the group at the front fails, it is split in half.
 */
export class GroupedTrain implements Policy {
  private readonly waiting: QueuedChange[] = [];
  private readonly groups: Group[] = [];
  private readonly landed = new Set<QueuedChange>();

  constructor(private readonly builds: Builds) {}

  arrive(entry: QueuedChange): void {
    this.waiting.push(entry);
  }

  decide(): void {
    do this.cancelOutdatedBuilds();
    while (this.landPassed() || this.splitFailed());

    const ahead: QueuedChange[] = [];
    for (let index = 0; this.builds.freeSlots > 0; index++) {
      const group = this.groups[index] ?? this.formNextGroup();
      if (!group) break;
      group.build ??= this.builds.start([...ahead, ...group.entries]);
      if (group.build.status !== 'failed') ahead.push(...group.entries);
    }
  }

  private formNextGroup(): Group | undefined {
    let size = Math.min(
      this.builds.simulation.maxChangesPerBuild,
      Math.ceil(this.waiting.length / this.builds.freeSlots),
    );
    while (size > 1 && !coveredByLast(this.waiting.slice(0, size))) size--;
    if (size === 0) return undefined;
    this.groups.push({ entries: this.waiting.splice(0, size) });
    return this.groups.at(-1);
  }

  private cancelOutdatedBuilds(): void {
    const ahead: QueuedChange[] = [];
    for (const group of this.groups) {
      const path = [...ahead, ...group.entries];
      const built = group.build?.entries.filter((entry) => !this.landed.has(entry)) ?? [];
      if (
        group.build &&
        (built.length !== path.length || built.some((entry, index) => entry !== path[index]))
      ) {
        this.builds.cancel(group.build);
        group.build = undefined;
      }
      if (group.build?.status !== 'failed') ahead.push(...group.entries);
    }
  }

  private landPassed(): boolean {
    const entries: QueuedChange[] = [];
    for (const [index, { build, entries: own }] of this.groups.entries()) {
      if (build?.status === 'failed') break;
      entries.push(...own);
      if (build?.status !== 'passed' || !coveredByLast(entries)) continue;
      for (const group of this.groups.splice(0, index + 1)) if (group.build) this.builds.cancel(group.build);
      for (const entry of entries) {
        this.landed.add(entry);
        this.builds.simulation.land(entry);
      }
      return true;
    }
    return false;
  }

  private splitFailed(): boolean {
    const [front] = this.groups;
    if (front?.build?.status !== 'failed') return false;
    const { entries } = front;
    if (entries.length === 1) {
      this.groups.shift();
      for (const entry of entries) this.builds.simulation.reject(entry);
      return true;
    }
    const half = Math.ceil(entries.length / 2);
    const first = entries.slice(0, half);
    const parts = coveredByLast(first) ? [first] : first.map((entry) => [entry]);
    this.groups.splice(0, 1, ...[...parts, entries.slice(half)].map((part) => ({ entries: part })));
    return true;
  }
}

/** A build covers only the scopes of its last change, so it can vouch only for changes within those scopes. */
const coveredByLast = (entries: readonly QueuedChange[]): boolean =>
  entries.every((entry) => coversAll(entries.at(-1)?.scopes ?? [], entry.scopes));
