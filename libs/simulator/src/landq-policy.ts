import {
  ALL_SCOPES,
  estimate,
  EVERY_SCOPE,
  learn,
  plan,
  type Batch,
  type Build,
  type Move,
  type Path,
  type ScopeHistory,
  type Snapshot,
} from '@landq/planner';
import type { SimulationControls, QueuedChange, SimulatedBuild, Policy } from './simulation';

/** Keeps the state that the `speculate` worker keeps, and applies the real planner's decisions. */
export class LandqPolicy implements Policy {
  private readonly inFlight = new Map<number, { entry: QueuedChange; batch: Batch }>();
  private readonly builds = new Map<number, { simulated: SimulatedBuild; build: Build }>();
  private readonly history = new Map<string, ScopeHistory>();
  private moves: Move[] = [];
  private version = 0;

  constructor(private readonly simulation: SimulationControls) {}

  arrive(entry: QueuedChange): void {
    const { number: id, scopes, atSec: arrivedSec, estimateSec, priority = 0 } = entry;
    const rows = [...scopes, EVERY_SCOPE].flatMap((scope) => this.history.get(scope) ?? []);
    const { passRate } = estimate(rows, scopes);
    // Batches and builds are written as plain literals, because V8 reads objects that were made by spreading
    // several times more slowly.
    const batch = {
      id,
      scopes,
      priority,
      arrivedSec,
      estimateSec,
      passRate,
      requires: [],
      landing: false,
      alone: false,
    };
    this.inFlight.set(id, { entry, batch });
  }

  decide(): void {
    // A finished landing or a stopped build causes another plan. Here they take no time, so it follows at
    // once.
    for (let again = true; again;) {
      const { advance, land, reject, cancel, start, retire } = plan(this.snapshot());
      for (const { batch, place } of advance) this.find(batch).batch.place = place;
      for (const path of start) this.start(path);
      for (const id of [...cancel, ...retire]) {
        const simulated = this.builds.get(id)?.simulated;
        if (simulated) this.simulation.cancel(simulated);
        this.builds.delete(id);
      }
      for (const { batch } of reject) this.simulation.reject(this.conclude(batch, false));
      for (const batch of land) {
        const entry = this.conclude(batch, true);
        this.simulation.land(entry);
        this.moves.push({ version: ++this.version, batch, scopes: entry.scopes });
      }
      again = land.length + cancel.length > 0;
    }
  }

  private start({ batches, vouches, covers }: Path): void {
    const simulated = this.simulation.start(batches.map((id) => this.find(id).entry));
    const { id } = simulated;
    const baseVersion = this.version;
    const startedSec = this.simulation.nowSec;
    this.builds.set(id, {
      simulated,
      build: { id, batches, vouches, covers, baseVersion, startedSec, status: 'running' },
    });
  }

  private snapshot(): Snapshot {
    const builds: Build[] = [];
    for (const { simulated, build } of this.builds.values()) {
      if (simulated.status !== 'cancelled') build.status = simulated.status;
      builds.push(build);
    }
    const oldest = builds[0]?.baseVersion ?? this.version;
    this.moves = this.moves.filter((move) => move.version > oldest);
    const { nowSec, budget, maxChangesPerBuild } = this.simulation;
    return {
      nowSec,
      budget,
      maxChangesPerBuild,
      paused: false,
      // A trace has no direct pushes, so the target starts green and stays so.
      target: { version: this.version, moves: this.moves, green: ALL_SCOPES },
      batches: Array.from(this.inFlight.values(), ({ batch }) => batch),
      builds,
    };
  }

  private conclude(id: number, passed: boolean): QueuedChange {
    const { entry } = this.find(id);
    this.inFlight.delete(id);
    for (const scope of new Set([...entry.scopes, EVERY_SCOPE])) {
      this.history.set(scope, learn(this.history.get(scope), scope, { passed }));
    }
    return entry;
  }

  private find(id: number): { entry: QueuedChange; batch: Batch } {
    const found = this.inFlight.get(id);
    if (!found) throw new Error(`The planner named batch ${id}, which is not in flight`);
    return found;
  }
}
