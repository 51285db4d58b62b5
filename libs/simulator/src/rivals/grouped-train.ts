import { coversAll } from '@landq/planner';
import type { Controls, Entry, Job, Policy } from '../world';

interface Group {
  entries: Entry[];
  job?: Job;
}

/**
 * A train whose waiting changes share a build when slots are short. A pass lands all before it, and a
 * group that fails at the front is halved.
 */
export class GroupedTrain implements Policy {
  private readonly waiting: Entry[] = [];
  private readonly groups: Group[] = [];
  private readonly landed = new Set<Entry>();

  constructor(private readonly world: Controls) {}

  arrive(entry: Entry): void {
    this.waiting.push(entry);
  }

  react(): void {
    do this.dropStaleJobs();
    while (this.landPassed() || this.splitFailed());

    const ahead: Entry[] = [];
    for (let index = 0; this.world.freeSlots > 0; index++) {
      const group = this.groups[index] ?? this.board();
      if (!group) break;
      group.job ??= this.world.start([...ahead, ...group.entries]);
      if (group.job.status !== 'failed') ahead.push(...group.entries);
    }
  }

  private board(): Group | undefined {
    let size = Math.min(this.world.maxChangesPerBuild, Math.ceil(this.waiting.length / this.world.freeSlots));
    while (size > 1 && !coveredByLast(this.waiting.slice(0, size))) size--;
    if (size === 0) return undefined;
    this.groups.push({ entries: this.waiting.splice(0, size) });
    return this.groups.at(-1);
  }

  private dropStaleJobs(): void {
    const ahead: Entry[] = [];
    for (const group of this.groups) {
      const path = [...ahead, ...group.entries];
      const built = group.job?.entries.filter((entry) => !this.landed.has(entry)) ?? [];
      if (
        group.job &&
        (built.length !== path.length || built.some((entry, index) => entry !== path[index]))
      ) {
        this.world.cancel(group.job);
        group.job = undefined;
      }
      if (group.job?.status !== 'failed') ahead.push(...group.entries);
    }
  }

  private landPassed(): boolean {
    const entries: Entry[] = [];
    for (const [index, { job, entries: own }] of this.groups.entries()) {
      if (job?.status === 'failed') break;
      entries.push(...own);
      if (job?.status !== 'passed' || !coveredByLast(entries)) continue;
      for (const group of this.groups.splice(0, index + 1)) if (group.job) this.world.cancel(group.job);
      for (const entry of entries) {
        this.landed.add(entry);
        this.world.land(entry);
      }
      return true;
    }
    return false;
  }

  private splitFailed(): boolean {
    const [front] = this.groups;
    if (front?.job?.status !== 'failed') return false;
    const { entries } = front;
    if (entries.length === 1) {
      this.groups.shift();
      for (const entry of entries) this.world.reject(entry);
      return true;
    }
    const half = Math.ceil(entries.length / 2);
    const first = entries.slice(0, half);
    const parts = coveredByLast(first) ? [first] : first.map((entry) => [entry]);
    this.groups.splice(0, 1, ...[...parts, entries.slice(half)].map((part) => ({ entries: part })));
    return true;
  }
}

/** A build covers only its head's scopes, so it can speak only for changes within them. */
const coveredByLast = (entries: readonly Entry[]): boolean =>
  entries.every((entry) => coversAll(entries.at(-1)?.scopes ?? [], entry.scopes));
