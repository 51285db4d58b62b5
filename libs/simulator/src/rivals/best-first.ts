import type { Controls, Entry, Job, Policy } from '../world';
import { Lanes } from './lanes';

const PASS_RATE = 0.92;

interface Head {
  entry: Entry;
  /** Its open dependencies. */
  ahead: readonly Entry[];
  jobs: Job[];
}

/** Fills every slot with the likeliest unbuilt path, at a fixed pass rate, and cancels only disproved paths. */
export class BestFirst implements Policy {
  private readonly heads = new Set<Head>();
  private readonly verdicts = new Map<Entry, boolean>();

  constructor(private readonly world: Controls) {}

  arrive(entry: Entry): void {
    const lanes = new Lanes();
    for (const head of this.heads) lanes.add(head.entry);
    this.heads.add({ entry, ahead: lanes.ahead(entry), jobs: [] });
  }

  react(): void {
    for (const head of this.heads) this.settle(head);
    while (this.world.freeSlots > 0) {
      let best: { head: Head; path: Entry[]; chance: number } | undefined;
      for (const head of this.heads) {
        const next = likeliestUnbuilt(head, best?.chance ?? 0);
        if (next) best = { head, ...next };
      }
      if (!best) return;
      best.head.jobs.push(this.world.start(best.path));
    }
  }

  private settle(head: Head): void {
    for (const other of head.ahead) {
      const landed = this.verdicts.get(other);
      if (landed === undefined) continue;
      for (const job of head.jobs) if (job.entries.includes(other) !== landed) this.world.cancel(job);
      head.jobs = head.jobs.filter((job) => job.entries.includes(other) === landed);
      head.ahead = head.ahead.filter((entry) => entry !== other);
    }
    const [job] = head.jobs;
    if (head.ahead.length > 0 || !job || job.status === 'running') return;
    this.heads.delete(head);
    this.verdicts.set(head.entry, job.status === 'passed');
    if (job.status === 'passed') this.world.land(head.entry);
    else this.world.reject(head.entry);
  }
}

function likeliestUnbuilt(
  { entry, ahead, jobs }: Head,
  floor: number,
): { path: Entry[]; chance: number } | undefined {
  for (let out = 0; out <= ahead.length; out++) {
    const chance = PASS_RATE ** (ahead.length - out) * (1 - PASS_RATE) ** out;
    if (chance <= floor) break;
    for (const omitted of choices(ahead, out)) {
      const built = (job: Job): boolean =>
        ahead.every((other) => job.entries.includes(other) !== omitted.includes(other));
      if (!jobs.some(built)) return { path: [...ahead.filter((e) => !omitted.includes(e)), entry], chance };
    }
  }
  return undefined;
}

function* choices(entries: readonly Entry[], count: number): Generator<Entry[]> {
  if (count === 0) return yield [];
  for (const [index, first] of entries.entries()) {
    for (const rest of choices(entries.slice(index + 1), count - 1)) yield [first, ...rest];
  }
}
