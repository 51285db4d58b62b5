import type { Policy, QueuedChange } from '../simulation';
import type { Builds, SimulatedBuild } from './builds';
import { Lanes } from './lanes';

const PASS_RATE = 0.92;

interface WaitingChange {
  entry: QueuedChange;
  /** Its dependencies that have no verdict yet. */
  ahead: readonly QueuedChange[];
  builds: SimulatedBuild[];
}

/**
 * Fills every slot with the likeliest unbuilt path, assuming a fixed pass rate. It cancels a build only when
 * its path can no longer come true.
 */
export class BestFirst implements Policy {
  private readonly waiting = new Set<WaitingChange>();
  private readonly verdicts = new Map<QueuedChange, boolean>();

  constructor(private readonly builds: Builds) {}

  arrive(entry: QueuedChange): void {
    const lanes = new Lanes();
    for (const change of this.waiting) lanes.add(change.entry);
    this.waiting.add({ entry, ahead: lanes.ahead(entry), builds: [] });
  }

  decide(): void {
    for (const change of this.waiting) this.applyVerdicts(change);
    while (this.builds.freeSlots > 0) {
      let best: { change: WaitingChange; path: QueuedChange[]; chance: number } | undefined;
      for (const change of this.waiting) {
        const next = likeliestUnbuilt(change, best?.chance ?? 0);
        if (next) best = { change, ...next };
      }
      if (!best) return;
      best.change.builds.push(this.builds.start(best.path));
    }
  }

  /**
   * Cancels the builds that guessed wrong about a dependency, and ends the change if none is left to wait
   * for.
   */
  private applyVerdicts(change: WaitingChange): void {
    for (const other of change.ahead) {
      const landed = this.verdicts.get(other);
      if (landed === undefined) continue;
      for (const build of change.builds)
        if (build.entries.includes(other) !== landed) this.builds.cancel(build);
      change.builds = change.builds.filter((build) => build.entries.includes(other) === landed);
      change.ahead = change.ahead.filter((entry) => entry !== other);
    }
    const [build] = change.builds;
    if (change.ahead.length > 0 || !build || build.status === 'running') return;
    this.waiting.delete(change);
    this.verdicts.set(change.entry, build.status === 'passed');
    if (build.status === 'passed') this.builds.simulation.land(change.entry);
    else this.builds.simulation.reject(change.entry);
  }
}

function likeliestUnbuilt(
  { entry, ahead, builds }: WaitingChange,
  minChance: number,
): { path: QueuedChange[]; chance: number } | undefined {
  for (let omittedCount = 0; omittedCount <= ahead.length; omittedCount++) {
    const chance = PASS_RATE ** (ahead.length - omittedCount) * (1 - PASS_RATE) ** omittedCount;
    if (chance <= minChance) break;
    for (const omitted of combinations(ahead, omittedCount)) {
      const built = (build: SimulatedBuild): boolean =>
        ahead.every((other) => build.entries.includes(other) !== omitted.includes(other));
      if (!builds.some(built)) return { path: [...ahead.filter((e) => !omitted.includes(e)), entry], chance };
    }
  }
  return undefined;
}

function* combinations(entries: readonly QueuedChange[], count: number): Generator<QueuedChange[]> {
  if (count === 0) return yield [];
  for (const [index, first] of entries.entries()) {
    for (const rest of combinations(entries.slice(index + 1), count - 1)) yield [first, ...rest];
  }
}
