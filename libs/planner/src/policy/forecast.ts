import { includesRequired } from '../lists';
import { MaxByScope } from '../max-by-scope';
import type { Batch } from '../snapshot';
import type { BuildInLine } from '../verdicts/build-in-line';
import type { BatchPlan, WantedPath } from './batch-plan';
import { Odds } from './odds';
import { bestOvertaking, type OvertakingContext } from './overtake';
import type { QueueState } from './queue-state';
import { rankOf } from './rank';
import { TUNING } from './tuning';

/** Works out the likeliest future of the line: which batches land, on which paths, and when. */
export class Forecast implements OvertakingContext {
  readonly odds: Odds;
  readonly typicalBuildSec: number;
  /** The plans of the batches that have a build or may get one now, in the order in which they get slots. */
  readonly plans: BatchPlan[];
  /** The keys are the batches that may need a plan. A value is set when `forecastUpTo` reaches its batch. */
  private readonly planByBatch: Map<Batch, BatchPlan | undefined>;
  private readonly verdictSecByBatch = new Map<Batch, number>();
  private readonly latestVerdictSec = new MaxByScope();

  constructor(
    readonly state: QueueState,
    readonly landing: ReadonlySet<Batch>,
  ) {
    this.odds = new Odds(state, landing);
    const { batches } = state.graph;
    const sumOfLogs = batches.reduce((sum, batch) => sum + Math.log(Math.max(1, batch.estimateSec)), 0);
    this.typicalBuildSec = Math.exp(sumOfLogs / Math.max(1, batches.length));
    this.planByBatch = new Map(this.batchesToPlan().map((batch) => [batch, undefined]));

    for (const batch of this.planByBatch.keys()) this.forecastUpTo(batch);
    this.plans = [...this.planByBatch.values()].filter((plan) => plan !== undefined);
  }

  verdictSec(batch: Batch): number {
    return this.verdictSecByBatch.get(batch) ?? this.forecastUpTo(batch) ?? this.state.snapshot.nowSec;
  }

  overtakingPathsOf(batch: Batch): readonly WantedPath[] {
    return this.planByBatch.get(batch)?.overtakingPaths ?? [];
  }

  pathOf(head: Batch, landed: readonly Batch[]): WantedPath {
    const batches = this.state.graph.withRequired([...landed, head]);
    return {
      head,
      batches,
      covers: head.scopes,
      decidedBy: this.state.evidence.decidingBuilds(batches, head),
    };
  }

  resultSec({ head, decidedBy }: WantedPath): number {
    const { nowSec } = this.state.snapshot;
    if (!decidedBy) return nowSec + head.estimateSec;
    return Math.max(nowSec, ...decidedBy.map((build) => this.endSec(build)));
  }

  /** Returns when a build should end. One that has outrun its estimate by a minute is expected to need another. */
  endSec(build: BuildInLine): number {
    const { nowSec } = this.state.snapshot;
    if (build.status !== 'running') return nowSec;
    const estimateSec = build.last?.estimateSec ?? 0;
    const leftSec = build.record.startedSec + estimateSec - nowSec;
    return nowSec + Math.max(Math.abs(leftSec), (1 - TUNING.maxProgress) * estimateSec);
  }

  /**
   * Returns when to plan again if nothing happens. A batch that has passed may wait behind a build that outruns its
   * estimate, and overtaking it then becomes worth more the longer that takes.
   */
  nextLookSec(): number {
    const { snapshot, evidence } = this.state;
    let nextSec = Infinity;
    for (const { likeliest, dependencies, overtakingPaths } of this.plans) {
      if (overtakingPaths.length > 0 || !likeliest.decidedBy?.every(({ status }) => status === 'passed'))
        continue;
      for (const other of dependencies) {
        const build = evidence.vouchingFor(other);
        if (build?.status !== 'running') continue;
        const dueSec = build.record.startedSec + other.estimateSec;
        const stepSec = Math.max(2, other.estimateSec / 4, (snapshot.nowSec - dueSec) / 4);
        nextSec = Math.min(nextSec, Math.max(dueSec, snapshot.nowSec) + stepSec);
      }
    }
    return Math.ceil(nextSec);
  }

  /**
   * Forecasts the batches in line order as far as `last`, and returns the time of its verdict. It goes no
   * further, because a plan does not need the far end of a long line.
   */
  private forecastUpTo(last: Batch): number | undefined {
    const { graph, snapshot, verdictFarOff } = this.state;
    let batch = graph.batches[this.verdictSecByBatch.size];
    while (batch && batch.id <= last.id) {
      const verdictSec = this.landing.has(batch)
        ? snapshot.nowSec
        : this.forecastBatch(batch, this.latestVerdictSec.maxIn(batch.scopes));
      this.verdictSecByBatch.set(batch, verdictSec);
      if (!verdictFarOff.has(batch)) this.latestVerdictSec.record(batch.scopes, verdictSec);
      batch = graph.batches[this.verdictSecByBatch.size];
    }
    return this.verdictSecByBatch.get(last);
  }

  /** Chooses the paths of `batch` and returns the time of its verdict, given that of its last dependency. */
  private forecastBatch(batch: Batch, dependenciesDoneSec: number): number {
    const plan = this.planByBatch.has(batch) ? this.inOrderPlan(batch) : undefined;
    if (!plan) return Math.max(dependenciesDoneSec, this.state.snapshot.nowSec + batch.estimateSec);

    const inOrderSec = Math.max(dependenciesDoneSec, this.resultSec(plan.likeliest));
    const overtaking = bestOvertaking(plan, inOrderSec, this);
    if (overtaking) {
      plan.overtakingPaths = overtaking.paths;
      plan.overtakesByPriority = overtaking.byPriority;
    }
    this.planByBatch.set(batch, plan);
    return Math.min(inOrderSec, overtaking?.landsSec ?? Infinity);
  }

  /** Returns the plan in which `batch` overtakes nothing, or undefined if it should not be built now. */
  private inOrderPlan(batch: Batch): BatchPlan | undefined {
    const dependencies = this.state.graph.dependenciesOf(batch);
    if (!dependencies) return undefined;
    const landed = dependencies.filter(this.odds.isLikely);
    // If a batch that it was written on is likely to fail, a build of it would probably be wasted.
    if (!includesRequired(landed, batch)) return undefined;
    const likeliest = this.pathOf(batch, landed);
    return { batch, dependencies, likeliest, overtakingPaths: [], overtakesByPriority: false };
  }

  /**
   * Returns the batches that have a build, and the best-ranked of those that have none. Working out a path takes
   * time, so the latter are limited to twice as many as the slots could hold.
   */
  private batchesToPlan(): Batch[] {
    const { graph, evidence, snapshot } = this.state;
    let room = 2 * snapshot.budget * snapshot.maxChangesPerBuild;
    const ranked = graph.batches.some((batch) => batch.priority !== 0)
      ? graph.batches.toSorted((a, b) => rankOf(a) - rankOf(b))
      : graph.batches;
    return ranked.filter((batch) => {
      if (this.landing.has(batch)) return false;
      if (evidence.containing(batch).length > 0) return true;
      // The first batch in line can always be built. Including it keeps the queue moving, whatever the ranks.
      if (batch === graph.batches[0]) return true;
      if (room <= 0 || !graph.dependenciesOf(batch)) return false;
      room--;
      return true;
    });
  }
}
