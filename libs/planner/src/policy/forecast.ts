import { includesRequired } from '../lists';
import { MaxByScope } from '../max-by-scope';
import type { Batch } from '../snapshot';
import type { JobInLine } from '../verdicts/job-in-line';
import { type BatchPlan, isBuilt, type WantedPath } from './batch-plan';
import { Odds } from './odds';
import { bestOvertaking, type OvertakingContext } from './overtake';
import type { QueueState } from './queue-state';
import { rankOf } from './rank';
import { TUNING } from './tuning';

/** Works out the likeliest future of the line: which batches land, on which paths, and when. */
export class Forecast implements OvertakingContext {
  readonly odds: Odds;
  readonly typicalBuildSec: number;
  /** The plans of the batches that have a job or may get one now, in the order in which they get slots. */
  readonly plans: BatchPlan[];
  /** The keys are the batches that may need a plan. A value is set when `forecastUpTo` reaches its batch. */
  private readonly planByBatch: Map<Batch, BatchPlan | undefined>;
  private readonly verdictSecByBatch = new Map<Batch, number>();
  private readonly workSoFar: number[] = [];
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
    const { evidence, layout } = this.state;
    const setback = evidence.setbackOn(batches, head);
    if (setback) return { head, batches, jobs: [setback], toStart: [] };

    const toStart = layout.jobsFor(evidence.missingOn(batches, head), head);
    if (toStart[0] === head.scopes) return { head, batches, jobs: [], toStart };
    const covered = new Set(toStart.flat());
    const rest = head.scopes.filter((scope) => !covered.has(scope));
    return { head, batches, jobs: evidence.decidingJobs(batches, head, rest), toStart };
  }

  resultSec(path: WantedPath): number {
    const { head, jobs, toStart } = path;
    const { snapshot, layout } = this.state;
    // A build may have more jobs than the queue has slots.
    let lastSec = snapshot.nowSec + (snapshot.rules ? this.workSec(path) / snapshot.budget : 0);
    for (const covers of toStart)
      lastSec = Math.max(lastSec, snapshot.nowSec + layout.chainSec(covers, head));
    for (const job of jobs) {
      if (job.status !== 'running') continue;
      const afterSec = layout.chainSec(job.covers, head) - layout.estimateSec(job.covers, head);
      lastSec = Math.max(lastSec, this.endSec(job) + afterSec);
    }
    return lastSec;
  }

  /** Returns when a job should end. One that has outrun its estimate by a minute is expected to need another. */
  endSec(job: JobInLine): number {
    const { nowSec } = this.state.snapshot;
    if (job.status !== 'running') return nowSec;
    const estimateSec = this.state.layout.estimateSec(job.covers, job.last);
    const leftSec = job.record.startedSec + estimateSec - nowSec;
    return nowSec + Math.max(Math.abs(leftSec), (1 - TUNING.maxProgress) * estimateSec);
  }

  /**
   * Returns when to plan again if nothing happens. A batch that has passed may wait behind a job that outruns its
   * estimate, and overtaking it then becomes worth more the longer that takes.
   */
  nextLookSec(): number {
    const { snapshot, evidence, layout } = this.state;
    const waitedFor = new Set<Batch>();
    for (const { likeliest, dependencies, overtakingPaths } of this.plans) {
      const hasPassed = isBuilt(likeliest) && likeliest.jobs.every(({ status }) => status === 'passed');
      if (hasPassed && overtakingPaths.length === 0) for (const other of dependencies) waitedFor.add(other);
    }
    let nextSec = Infinity;
    for (const other of waitedFor) {
      for (const { record, covers } of evidence.runningFor(other)) {
        const estimateSec = layout.estimateSec(covers, other);
        const dueSec = record.startedSec + estimateSec;
        const stepSec = Math.max(2, estimateSec / 4, (snapshot.nowSec - dueSec) / 4);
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

    const inOrderSec = Math.max(
      dependenciesDoneSec,
      this.resultSec(plan.likeliest),
      this.lastSlotSec(plan.likeliest),
    );
    const overtaking = bestOvertaking(plan, inOrderSec, this);
    if (overtaking) {
      plan.overtakingPaths = overtaking.paths;
      plan.overtakesUrgently = overtaking.isUrgent;
    }
    this.planByBatch.set(batch, plan);
    return Math.min(inOrderSec, overtaking?.landsSec ?? Infinity);
  }

  /** Returns the CI time that a path still needs. */
  private workSec({ head, jobs, toStart }: WantedPath): number {
    const { snapshot, layout } = this.state;
    const begunSec = jobs.reduce((sum, job) => sum + this.endSec(job) - snapshot.nowSec, 0);
    return toStart.reduce((sum, covers) => sum + layout.estimateSec(covers, head), begunSec);
  }

  /** Returns when the slots will have run a path's jobs, and those of the earlier batches that are not far larger. */
  private lastSlotSec(path: WantedPath): number {
    const { nowSec, budget, rules } = this.state.snapshot;
    if (!rules) return nowSec;
    const ownSec = this.workSec(path);
    this.workSoFar.push(ownSec);
    return nowSec + this.workSoFar.reduce((sum, sec) => (sec <= 2 * ownSec ? sum + sec : sum), 0) / budget;
  }

  /** Returns the plan in which `batch` overtakes nothing, or undefined if it should not be built now. */
  private inOrderPlan(batch: Batch): BatchPlan | undefined {
    const dependencies = this.state.graph.dependenciesOf(batch);
    if (!dependencies) return undefined;
    const landed = dependencies.filter(this.odds.isLikely);
    // If a batch that it was written on is likely to fail, a build of it would probably be wasted.
    if (!includesRequired(landed, batch)) return undefined;
    const likeliest = this.pathOf(batch, landed);
    return { batch, dependencies, likeliest, overtakingPaths: [], overtakesUrgently: false };
  }

  /**
   * Returns the batches that have a job, and the best-ranked of those that have none. Working out a path takes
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
