import {
  ALL_SCOPES,
  type Batch,
  type Build,
  BUILDS_REMEMBERED,
  BuildTimes,
  coversAll,
  EVERY_SCOPE,
  greenAfterCheck,
  holdsAll,
  type Move,
  passRateOf,
  plan,
  type ScopeHistory,
  type Scopes,
  type Snapshot,
  type Start,
  type TimedBuild,
  withScopes,
  withVerdict,
} from '@landq/planner';
import { type Attempts, firstAttempt, TestKeeper } from './landq-tests';
import type { Policy, QueuedChange, SimulationControls } from './simulation';

/** Keeps the state that a live queue keeps, learns as it does, and applies the real planner's decisions. */
export class LandqPolicy implements Policy {
  private readonly inFlight = new Map<number, { entry: QueuedChange; batch: Batch }>();
  private readonly builds = new Map<number, { attempts: Attempts; build: Build }>();
  private readonly tests: TestKeeper;
  private readonly history = new Map<string, ScopeHistory>();
  /** Newest first. */
  private passes: TimedBuild[] = [];
  private times = new BuildTimes([]);
  /** A trace has no direct pushes, so only a flake on the bare target changes this. */
  private green = ALL_SCOPES;
  private moves: Move[] = [];
  private version = 0;
  /** How far each change's estimate was from the length of its first passed build, as a share of that length. */
  readonly errors = new Map<number, number>();

  constructor(private readonly simulation: SimulationControls) {
    this.tests = new TestKeeper(simulation);
  }

  arrive(entry: QueuedChange): void {
    const { number: id, scopes, atSec: arrivedSec, priority = 0 } = entry;
    const rows = [...scopes, EVERY_SCOPE].flatMap((scope) => this.history.get(scope) ?? []);
    // Batches and builds are written as plain literals, because V8 reads objects that were made by spreading
    // several times more slowly.
    const batch = {
      id,
      scopes,
      priority,
      arrivedSec,
      estimateSec: this.estimateSec(entry),
      passRate: passRateOf(rows, scopes),
      requires: [],
      landing: false,
      alone: false,
    };
    this.inFlight.set(id, { entry, batch });
  }

  decide(): void {
    this.learnFromEndedBuilds();
    // A finished landing or a stopped build causes another plan. Here they take no time, so it follows at
    // once.
    for (let again = true; again;) {
      const { advance, land, reject, accuse, cancel, start, retire, replanAtSec } = plan(this.snapshot());
      for (const { batch, place } of advance) this.find(batch).batch.place = place;
      for (const id of accuse) Object.assign(this.builds.get(id)?.build ?? {}, { standing: 'accused' });
      for (const path of start) this.start(path);
      for (const id of [...cancel, ...retire]) {
        const simulated = this.builds.get(id)?.attempts.simulated;
        if (simulated) this.simulation.cancel(simulated);
        this.builds.delete(id);
      }
      for (const { batch } of reject) this.simulation.reject(this.conclude(batch, false));
      for (const batch of land) {
        const entry = this.conclude(batch, true);
        this.simulation.land(entry);
        const onGreen = holdsAll(this.green, entry.scopes);
        this.moves.push({ version: ++this.version, batch, scopes: entry.scopes, onGreen });
        this.green = withScopes(this.green, entry.scopes);
      }
      if (land.length > 0) this.countLandedFlakes();
      this.simulation.wakeSec = replanAtSec;
      again = land.length + cancel.length > 0;
    }
  }

  private estimateSec({ estimateSec, scopes }: QueuedChange): number {
    return estimateSec ?? this.times.estimate(scopes).sec;
  }

  /** A build's flakes count once all of its batches have landed. */
  private countLandedFlakes(): void {
    const hasLanded = (id: number): boolean => this.moves.some(({ batch }) => batch === id);
    for (const { attempts, build } of this.builds.values())
      if (attempts.flakes.length > 0 && build.batches.every(hasLanded)) this.tests.countFlakes(attempts);
  }

  private learnFromEndedBuilds(): void {
    for (const { attempts, build } of this.builds.values()) {
      const { simulated } = attempts;
      if (build.status !== 'running' || simulated.status === 'running' || simulated.status === 'cancelled')
        continue;
      build.status = this.simulation.hasReports ? this.tests.judge(attempts) : simulated.status;

      if (attempts.simulated !== simulated) build.startedSec = this.simulation.nowSec;
      if (build.status === 'running') continue;
      build.endedSec = this.simulation.nowSec;
      if (build.batches.length === 0) this.green = greenAfterCheck(this.green, build, []);
      if (build.status !== 'passed') continue;
      this.learnFromPass(build);
      if (build.batches.length === 0) this.tests.countFlakes(attempts);
    }
  }

  private learnFromPass(pass: Build): void {
    const { nowSec } = this.simulation;
    const sec = nowSec - pass.startedSec;
    const head = this.inFlight.get(pass.batches.at(-1) ?? 0)?.batch;
    if (head && sec > 0 && !this.errors.has(head.id))
      this.errors.set(head.id, Math.abs(head.estimateSec - sec) / sec);
    this.passes = [{ covers: pass.covers, sec }, ...this.passes.slice(0, BUILDS_REMEMBERED - 1)];
    this.times = new BuildTimes(this.passes);
    for (const { entry, batch } of this.inFlight.values()) batch.estimateSec = this.estimateSec(entry);
  }

  private start({ batches, vouches, covers, standing }: Start): void {
    const simulated =
      batches.length > 0
        ? this.simulation.start(batches.map((id) => this.find(id).entry))
        : this.simulation.startTargetCheck(this.changeCheckedBy(covers));
    const { id } = simulated;
    const baseVersion = this.version;
    const startedSec = this.simulation.nowSec;
    this.builds.set(id, {
      attempts: firstAttempt(simulated),
      build: {
        id,
        batches,
        vouches,
        covers,
        baseVersion,
        startedSec,
        status: 'running',
        standing,
        endedSec: Infinity,
      },
    });
  }

  /** The change whose failure a build of the bare target is for. */
  private changeCheckedBy(covers: Scopes): QueuedChange {
    const failures = [...this.builds.values()].filter(
      ({ build }) => build.status === 'failed' && build.batches.length > 0 && coversAll(build.covers, covers),
    );
    const failure = failures.findLast(({ build }) => coversAll(covers, build.covers)) ?? failures.at(-1);
    const head = failure?.attempts.simulated.entries.at(-1);
    if (!head) throw new Error(`The planner checks the target in ${covers.join()}, where nothing has failed`);
    return head;
  }

  private snapshot(): Snapshot {
    const builds = Array.from(this.builds.values(), ({ build }) => build);
    const oldest = builds[0]?.baseVersion ?? this.version;
    this.moves = this.moves.filter((move) => move.version > oldest);

    const { nowSec, budget, maxChangesPerBuild } = this.simulation;
    return {
      nowSec,
      budget,
      maxChangesPerBuild,
      paused: false,
      target: { version: this.version, moves: this.moves, green: this.green },
      batches: Array.from(this.inFlight.values(), ({ batch }) => batch),
      builds,
    };
  }

  private conclude(id: number, passed: boolean): QueuedChange {
    const { entry } = this.find(id);
    this.inFlight.delete(id);
    for (const scope of new Set([...entry.scopes, EVERY_SCOPE]))
      this.history.set(scope, withVerdict(this.history.get(scope), scope, passed));
    return entry;
  }

  private find(id: number): { entry: QueuedChange; batch: Batch } {
    const found = this.inFlight.get(id);
    if (!found) throw new Error(`The planner named batch ${id}, which is not in flight`);
    return found;
  }
}
