import type { Facts } from './facts';
import { isEvery } from './scopes';
import type { Batch } from './snapshot';
import { append, touches, type Trial } from './trial';
import { TUNING } from './tuning';

/** Whether a batch is assumed to land. */
export type Assumed = (batch: Batch) => boolean;

export interface Guess {
  /** The dependencies assumed to land, in line order. */
  landed: Batch[];
  chance: number;
}

/** How likely each batch is to land, from its pass rate and from what the builds have shown so far. */
export class Odds {
  private readonly risks = new Map<Batch, number>();
  private readonly failures = new Map<Batch, { trial: Trial; guilt: number }[]>();
  private readonly unlikely = new Set<number>();

  constructor(
    private readonly facts: Facts,
    private readonly leaving: ReadonlySet<Batch>,
  ) {
    for (const trial of facts.evidence.trials) {
      if (trial.hopeful || !(trial.current || facts.evidence.lingers(trial))) continue;
      if (trial.open.some(({ id }) => facts.blame.parked.has(id))) continue;
      for (const [batch, guilt] of this.guilts(trial)) append(this.failures, batch, { trial, guilt });
    }
    for (const batch of facts.line.batches) {
      const orphan = batch.requires.some((id) => this.unlikely.has(id));
      if (orphan || this.chance(batch, this.likely) < 0.5) this.unlikely.add(batch.id);
    }
  }

  readonly likely: Assumed = (batch) => !this.unlikely.has(batch.id);

  /** It lies in a failure that no other batch is thought to have caused. */
  suspect(batch: Batch, assumed: Assumed = this.likely): boolean {
    return this.failures.get(batch)?.some(({ trial }) => this.stands(trial, batch, assumed)) ?? false;
  }

  /** The chance that `batch` lands, given what is assumed of the batches before it. */
  chance(batch: Batch, assumed: Assumed): number {
    if (this.leaving.has(batch)) return 1;
    let risk = this.risk(batch);
    for (const { trial, guilt } of this.failures.get(batch) ?? []) {
      if (guilt > risk && this.stands(trial, batch, assumed)) risk = guilt;
    }
    return 1 - risk;
  }

  /** The chance that of `dependencies`, just the assumed ones land. */
  chanceOf(dependencies: readonly Batch[], landed: readonly Batch[]): number {
    const assumed = this.assuming(dependencies, landed);
    return dependencies.reduce((product, batch) => {
      const chance = this.chance(batch, assumed);
      return product * (assumed(batch) ? chance : 1 - chance);
    }, 1);
  }

  /** The guesses about `dependencies` with a chance of at least `floor`; none if all are sure to be in them. */
  guesses(dependencies: readonly Batch[], floor: number): Guess[] {
    const clear = (batch: Batch): boolean => !this.failures.has(batch) && this.risk(batch) < floor;
    if (dependencies.every(clear)) return [];
    let guesses: (Guess & { out: Batch[] })[] = [{ landed: [], out: [], chance: 1 }];
    for (const batch of dependencies) {
      const next: typeof guesses = [];
      for (const guess of guesses) {
        const { landed, out } = guess;
        const orphan = out.some(({ id }) => batch.requires.includes(id));
        const assumed: Assumed = (other) =>
          !out.includes(other) && (this.likely(other) || landed.includes(other));
        const lands = guess.chance * (orphan ? 0 : this.chance(batch, assumed));
        const fails = guess.chance - lands;
        if (fails >= floor) next.push({ landed: [...landed], out: [...out, batch], chance: fails });
        if (lands < floor) continue;
        landed.push(batch);
        next.push({ landed, out, chance: lands });
      }
      guesses = next;
    }
    return guesses;
  }

  private assuming(dependencies: readonly Batch[], landed: readonly Batch[]): Assumed {
    const choices = new Map(dependencies.map((batch) => [batch, false]));
    for (const batch of landed) choices.set(batch, true);
    return (batch) => choices.get(batch) ?? this.likely(batch);
  }

  /** A failure is explained away once an earlier batch in it is assumed not to land. */
  private stands(trial: Trial, batch: Batch, assumed: Assumed): boolean {
    return trial.open.every((other) => other.id >= batch.id || assumed(other));
  }

  /** For each batch in a failure, the chance that it is the cause, given that none before it is. */
  private guilts(trial: Trial): [Batch, number][] {
    // Even if each is sound alone, the last may fail in company.
    let sound = 1 - TUNING.clashRisk;
    return trial.open.toReversed().map((batch, fromLast) => {
      const risk = trial.status === 'conflict' ? 0 : this.riskIn(batch, trial);
      sound *= 1 - risk;
      return [batch, fromLast === 0 ? 1 : risk / (1 - sound)];
    });
  }

  private risk(batch: Batch): number {
    if (this.facts.evidence.holding(batch).length === 0) return priorRisk(batch);
    let risk = this.risks.get(batch);
    if (risk === undefined) {
      risk = Math.max(this.riskIn(batch), TUNING.clashRisk);
      this.risks.set(batch, risk);
    }
    return risk;
  }

  /** The chance that it breaks one of its scopes (those that `failure` covered), unseen so far. */
  private riskIn(batch: Batch, failure?: Trial): number {
    if (this.leaving.has(batch)) return 0;
    let unseen = 0;
    for (const scope of batch.scopes) {
      if (failure && !touches(failure.covers, scope)) continue;
      let seen = 0;
      for (const trial of this.facts.evidence.holding(batch)) {
        if (trial.covers.includes(scope) || isEvery(trial.covers))
          seen = Math.max(seen, this.progress(trial));
        if (seen === 1) break;
      }
      unseen += (1 - seen) / batch.scopes.length;
    }
    return priorRisk(batch) * unseen;
  }

  private progress({ status, build, open }: Trial): number {
    if (status !== 'running') return status === 'passed' ? 1 : 0;
    const estimateSec = Math.max(open.at(-1)?.estimateSec ?? 0, TUNING.minGainSec);
    return Math.min(TUNING.maxProgress, (this.facts.snapshot.nowSec - build.startedSec) / estimateSec);
  }
}

const priorRisk = (batch: Batch): number => Math.min(0.95, Math.max(TUNING.clashRisk, 1 - batch.passRate));
