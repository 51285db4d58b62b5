import type { Facts } from './facts';
import { Frontier } from './line';
import { Odds } from './odds';
import { overtaking } from './overtake';
import { rankOf } from './rank';
import type { Scopes } from './scopes';
import type { Batch } from './snapshot';
import type { Trial } from './trial';
import { TUNING } from './tuning';

/** A path that the policy would like settled. */
export interface Want {
  head: Batch;
  /** In line order, with the head last. */
  path: readonly Batch[];
  covers: Scopes;
  /** The builds that settle it, or will; none if it takes a new one. */
  answer: readonly Trial[] | undefined;
}

export interface Prospect {
  batch: Batch;
  dependencies: readonly Batch[];
  likeliest: Want;
  /** The further paths that let it overtake. */
  detours: Want[];
  /** It overtakes by right of priority, whatever the cost. */
  urgent: boolean;
}

/** The likeliest future of the line: who lands, on which path, and when. */
export class Forecast {
  readonly odds: Odds;
  /** The geometric mean of the estimates in flight. */
  readonly typicalSec: number;
  /** For the batches that have a build or may get one now, first claim on a slot first. */
  readonly prospects: Prospect[];
  private readonly contending: Map<Batch, Prospect | undefined>;
  private readonly settledSec = new Map<Batch, number>();
  private readonly ahead = new Frontier();

  constructor(
    readonly facts: Facts,
    /** The batches in the open landing or in the one just decided. */
    readonly leaving: ReadonlySet<Batch>,
  ) {
    this.odds = new Odds(facts, leaving);
    const { batches } = facts.line;
    const logs = batches.reduce((sum, batch) => sum + Math.log(Math.max(1, batch.estimateSec)), 0);
    this.typicalSec = Math.exp(logs / Math.max(1, batches.length));
    this.contending = new Map(this.contenders().map((batch) => [batch, undefined]));

    for (const batch of this.contending.keys()) this.settleUpTo(batch);
    this.prospects = [...this.contending.values()].filter((prospect) => prospect !== undefined);
  }

  /** When it should land or be rejected, if slots were no object. */
  verdictSec(batch: Batch): number {
    return this.settledSec.get(batch) ?? this.settleUpTo(batch) ?? this.facts.snapshot.nowSec;
  }

  detoursOf(batch: Batch): readonly Want[] {
    return this.contending.get(batch)?.detours ?? [];
  }

  want(head: Batch, landed: readonly Batch[]): Want {
    const path = this.facts.line.withRequired([...landed, head]);
    return { head, path, covers: head.scopes, answer: this.facts.evidence.answer(path, head) };
  }

  answeredSec({ head, answer }: Want): number {
    const { nowSec } = this.facts.snapshot;
    if (!answer) return nowSec + head.estimateSec;
    return Math.max(nowSec, ...answer.map((trial) => this.endSec(trial)));
  }

  endSec(trial: Trial): number {
    const { nowSec } = this.facts.snapshot;
    if (trial.status !== 'running') return nowSec;
    const estimateSec = trial.open.at(-1)?.estimateSec ?? 0;
    return Math.max(trial.build.startedSec + estimateSec, nowSec + (1 - TUNING.maxProgress) * estimateSec);
  }

  /** Goes down the line no further than asked, since a replan has no use for the far end of a long one. */
  private settleUpTo(last: Batch): number | undefined {
    const { line, snapshot } = this.facts;
    for (let batch; (batch = line.batches[this.settledSec.size]) && batch.id <= last.id;) {
      const sec = this.leaving.has(batch) ? snapshot.nowSec : this.settle(batch, this.ahead.at(batch.scopes));
      this.settledSec.set(batch, sec);
      if (!this.facts.sidelined.has(batch)) this.ahead.raise(batch.scopes, sec);
    }
    return this.settledSec.get(last);
  }

  /** Chooses the paths of `batch`, given when its last dependency settles, and says when it settles itself. */
  private settle(batch: Batch, turnSec: number): number {
    const prospect = this.contending.has(batch) ? this.prospectOf(batch) : undefined;
    if (!prospect) return Math.max(turnSec, this.facts.snapshot.nowSec + batch.estimateSec);
    const inTurnSec = Math.max(turnSec, this.answeredSec(prospect.likeliest));
    const shortcut = overtaking(prospect, inTurnSec, this);
    if (shortcut) Object.assign(prospect, { detours: shortcut.detours, urgent: shortcut.urgent });
    this.contending.set(batch, prospect);
    return Math.min(inTurnSec, shortcut?.landsSec ?? Infinity);
  }

  private prospectOf(batch: Batch): Prospect | undefined {
    const dependencies = this.facts.line.dependencies(batch);
    if (!dependencies) return undefined;
    const landed = dependencies.filter(this.odds.likely);
    // With what it was written on likely to fail, no build of it is likely to count.
    if (!batch.requires.every((id) => landed.some((other) => other.id === id))) return undefined;
    return { batch, dependencies, likeliest: this.want(batch, landed), detours: [], urgent: false };
  }

  /** Working out a path costs time, so of the unbuilt batches only as many as could get a slot are looked at. */
  private contenders(): Batch[] {
    const { line, evidence, snapshot } = this.facts;
    let room = 2 * snapshot.budget * snapshot.maxChangesPerBuild;
    const ranked = line.batches.some((batch) => batch.priority !== 0)
      ? line.batches.toSorted((a, b) => rankOf(a) - rankOf(b))
      : line.batches;
    return ranked.filter((batch) => {
      if (this.leaving.has(batch)) return false;
      if (evidence.holding(batch).length > 0) return true;
      // The front of the line can always be built, so it keeps the queue moving whatever the ranks say.
      if (batch === line.batches[0]) return true;
      return room > 0 && line.dependencies(batch) !== undefined && room-- > 0;
    });
  }
}
