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
import type { Controls, Entry, Job, Policy } from './world';

/** Keeps the state that the `speculate` worker keeps, and applies the real planner's decisions. */
export class Landq implements Policy {
  private readonly inFlight = new Map<number, { entry: Entry; batch: Batch }>();
  private readonly builds = new Map<number, { job: Job; build: Build }>();
  private readonly history = new Map<string, ScopeHistory>();
  private moves: Move[] = [];
  private version = 0;

  constructor(private readonly world: Controls) {}

  arrive(entry: Entry): void {
    const { number: id, scopes, atSec: arrivedSec, estimateSec, priority = 0 } = entry;
    const rows = [...scopes, EVERY_SCOPE].flatMap((scope) => this.history.get(scope) ?? []);
    const { passRate } = estimate(rows, scopes);
    // Here and for builds, a plain literal: V8 reads objects that were made by spreading several times slower.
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

  react(): void {
    // A finished landing and a stopped build are events too, and here they take no time.
    for (let again = true; again;) {
      const { advance, land, reject, cancel, start, retire } = plan(this.snapshot());
      for (const { batch, place } of advance) this.find(batch).batch.place = place;
      for (const path of start) this.start(path);
      for (const id of [...cancel, ...retire]) {
        const job = this.builds.get(id)?.job;
        if (job) this.world.cancel(job);
        this.builds.delete(id);
      }
      for (const { batch } of reject) this.world.reject(this.conclude(batch, false));
      for (const batch of land) {
        const entry = this.conclude(batch, true);
        this.world.land(entry);
        this.moves.push({ version: ++this.version, batch, scopes: entry.scopes });
      }
      again = land.length + cancel.length > 0;
    }
  }

  private start({ batches, vouches, covers }: Path): void {
    const job = this.world.start(batches.map((id) => this.find(id).entry));
    const [id, baseVersion, startedSec] = [job.id, this.version, this.world.nowSec];
    this.builds.set(id, {
      job,
      build: { id, batches, vouches, covers, baseVersion, startedSec, status: 'running' },
    });
  }

  private snapshot(): Snapshot {
    const builds: Build[] = [];
    for (const { job, build } of this.builds.values()) {
      if (job.status !== 'cancelled') build.status = job.status;
      builds.push(build);
    }
    const oldest = builds[0]?.baseVersion ?? this.version;
    this.moves = this.moves.filter((move) => move.version > oldest);
    const { nowSec, budget, maxChangesPerBuild } = this.world;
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

  private conclude(id: number, passed: boolean): Entry {
    const { entry } = this.find(id);
    this.inFlight.delete(id);
    for (const scope of new Set([...entry.scopes, EVERY_SCOPE])) {
      this.history.set(scope, learn(this.history.get(scope), scope, { passed }));
    }
    return entry;
  }

  private find(id: number): { entry: Entry; batch: Batch } {
    const found = this.inFlight.get(id);
    if (!found) throw new Error(`The planner named batch ${id}, which is not in flight`);
    return found;
  }
}
