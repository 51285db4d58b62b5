import { append, touches } from '../lists';
import type { Batch } from '../snapshot';
import { containsSetAside } from '../verdicts/blame';
import type { JobInLine } from '../verdicts/job-in-line';
import type { QueueState } from './queue-state';
import { TUNING } from './tuning';

/** Returns whether a batch is assumed to land. */
export type Assumption = (batch: Batch) => boolean;

/** A failure or conflict that contains a given batch. */
interface Failure {
  job: JobInLine;
  /** The chance that this batch is the cause, given that no earlier batch in the job is. */
  causeChance: number;
}

const MAX_PRIOR_RISK = 0.95;

/** Returns the chance that a batch fails, before any of its jobs has shown anything. */
const priorRisk = (batch: Batch): number =>
  Math.min(MAX_PRIOR_RISK, Math.max(TUNING.clashRisk, 1 - batch.passRate));

/** Estimates how likely each batch is to land, from its pass rate and from what the jobs have shown so far. */
export class Odds {
  private readonly cachedRisks = new Map<Batch, number>();
  private readonly failures = new Map<Batch, Failure[]>();
  private readonly unlikely = new Set<number>();

  constructor(
    private readonly state: QueueState,
    /** The batches that are being pushed, which count as certain to land. */
    private readonly landing: ReadonlySet<Batch>,
  ) {
    const { evidence, blame, graph } = state;
    for (const job of evidence.jobs) {
      const counts = job.unsuccessful && (job.upToDate || evidence.isLikelyToFailAgain(job));
      if (counts && !containsSetAside(job, blame)) this.addFailure(job);
    }
    for (const batch of graph.batches) {
      const requiresUnlikely = batch.requires.some((id) => this.unlikely.has(id));
      if (requiresUnlikely || this.chanceToLand(batch, this.isLikely) < 0.5) this.unlikely.add(batch.id);
    }
  }

  /** Whether a batch is at least as likely to land as not. */
  readonly isLikely: Assumption = (batch) => !this.unlikely.has(batch.id);

  /** Whether it is in a failed job in which no earlier batch is thought to be the cause. */
  isSuspect(batch: Batch): boolean {
    return this.failures.get(batch)?.some(({ job }) => isUnexplained(job, batch, this.isLikely)) ?? false;
  }

  /** Returns the chance that `batch` lands, given what is assumed about the batches before it. */
  chanceToLand(batch: Batch, assumed: Assumption): number {
    if (this.landing.has(batch)) return 1;
    let risk = this.risk(batch);
    for (const { job, causeChance } of this.failures.get(batch) ?? []) {
      if (causeChance > risk && isUnexplained(job, batch, assumed)) risk = causeChance;
    }
    return 1 - risk;
  }

  /**
   * Returns the chance that a path comes true: that those of its head's `dependencies` that are in it all land, and
   * that the others do not. With A at 0.9 and B at 0.4, `[A,C]` has 0.9 × 0.6. Every choice to start, keep or cancel
   * a job that is not the likeliest asks this.
   */
  chanceOfPath(dependencies: readonly Batch[], path: readonly Batch[]): number {
    const choices = new Map(dependencies.map((batch) => [batch, false]));
    for (const batch of path) choices.set(batch, true);
    const assumed: Assumption = (batch) => choices.get(batch) ?? this.isLikely(batch);
    const leftOut = new Set(dependencies.filter((batch) => !assumed(batch)).map(({ id }) => id));

    return dependencies.reduce((product, batch) => {
      const chance = batch.requires.some((id) => leftOut.has(id)) ? 0 : this.chanceToLand(batch, assumed);
      return product * (assumed(batch) ? chance : 1 - chance);
    }, 1);
  }

  /**
   * Returns each choice of `dependencies` to land that has a chance of at least `minChance`. If no dependency is
   * that likely to fail, the only such choice is that they all land, and the list is left empty to save time.
   */
  likelyChoices(dependencies: readonly Batch[], minChance: number): Batch[][] {
    const isSafe = (batch: Batch): boolean => !this.failures.has(batch) && this.risk(batch) < minChance;
    if (dependencies.every(isSafe)) return [];

    // Each dependency that may fail splits every choice so far in two, and those that are too unlikely are dropped.
    let choices: Batch[][] = [[]];
    for (const [at, batch] of dependencies.entries()) {
      if (isSafe(batch) && batch.requires.length === 0) {
        for (const landed of choices) landed.push(batch);
        continue;
      }
      const decided = dependencies.slice(0, at + 1);
      choices = choices
        .flatMap((landed) => [landed, [...landed, batch]])
        .filter((landed) => this.chanceOfPath(decided, landed) >= minChance);
    }
    return choices;
  }

  /** Records, for each batch in an unsuccessful job, the chance that it is the cause if no earlier one is. */
  private addFailure(job: JobInLine): void {
    // This is the chance that the batches from the current one to the last would pass. It starts below 1,
    // because batches that each pass alone can still fail together.
    let restWouldPass = 1 - TUNING.clashRisk;
    for (const batch of job.inFlight.toReversed()) {
      const risk = job.status === 'conflict' ? 0 : this.untestedRisk(batch, job);
      restWouldPass *= 1 - risk;
      const causeChance = batch === job.last ? 1 : risk / (1 - restWouldPass);
      append(this.failures, batch, { job, causeChance });
    }
  }

  /** Returns the chance that `batch` fails, leaving aside the jobs that have already failed. */
  private risk(batch: Batch): number {
    if (this.state.evidence.containing(batch).length === 0) return priorRisk(batch);
    let risk = this.cachedRisks.get(batch);
    if (risk === undefined) {
      risk = Math.max(this.untestedRisk(batch), TUNING.clashRisk);
      this.cachedRisks.set(batch, risk);
    }
    return risk;
  }

  /**
   * Returns the chance that `batch` breaks one of its scopes in a way that no passed or running job has shown
   * yet. If `failure` is given, only the scopes that it covered count.
   */
  private untestedRisk(batch: Batch, failure?: JobInLine): number {
    if (this.landing.has(batch)) return 0;
    let untestedShare = 0;
    for (const scope of batch.scopes) {
      if (failure && !touches(failure.covers, scope)) continue;
      let tested = 0;
      for (const job of this.state.evidence.covering(batch, scope)) {
        tested = Math.max(tested, this.progress(job));
        if (tested === 1) break;
      }
      untestedShare += (1 - tested) / batch.scopes.length;
    }
    return priorRisk(batch) * untestedShare;
  }

  /** Returns the share of a job, from 0 to 1, that has run without failing. */
  private progress({ status, record, covers, last }: JobInLine): number {
    if (status !== 'running') return status === 'passed' ? 1 : 0;
    const estimateSec = Math.max(this.state.layout.estimateSec(covers, last), TUNING.minGainSec);
    return Math.min(TUNING.maxProgress, (this.state.snapshot.nowSec - record.startedSec) / estimateSec);
  }
}

/** A failure counts against `batch` only while every earlier batch in that job is assumed to land. */
const isUnexplained = (failure: JobInLine, batch: Batch, assumed: Assumption): boolean =>
  failure.inFlight.every((other) => other.id >= batch.id || assumed(other));
