import { sharedScope } from './scopes';
import type { Batch } from './snapshot';
import { append, within, type Trial } from './trial';

/** What the builds say about any path. A path is its batches in line order, with the head last. */
export class Evidence {
  private readonly byBatch = new Map<Batch, Trial[]>();
  private readonly setbacks = new Map<Batch, Trial[]>();

  private readonly anyConflict: boolean;

  constructor(readonly trials: readonly Trial[]) {
    this.anyConflict = trials.some((trial) => trial.status === 'conflict');
    for (const trial of trials) {
      for (const batch of trial.open) append(this.byBatch, batch, trial);
      const last = trial.open.at(-1);
      if (last && !trial.hopeful && trial.current) append(this.setbacks, last, trial);
    }
  }

  holding(batch: Batch): readonly Trial[] {
    return this.byBatch.get(batch) ?? [];
  }

  /** The failures and conflicts in which `batch` came last. */
  setbacksOf(batch: Batch): readonly Trial[] {
    return this.setbacks.get(batch) ?? [];
  }

  /** A passed build, or else a running one, of the tip plus `batches` as far as `scope` can tell. */
  testing(batches: readonly Batch[], scope: string): Trial | undefined {
    const content = within(batches, scope);
    const last = content.at(-1);
    return last && this.best(last, (trial) => trial.adds(content, scope));
  }

  passed(batches: readonly Batch[], scope: string): boolean {
    return this.testing(batches, scope)?.status === 'passed';
  }

  /** A passed build, or else a running one, with `batch` in its `base..head`. */
  voucher(batch: Batch): Trial | undefined {
    return this.best(batch, (trial) => trial.vouchesFor(batch));
  }

  /** A failed build that holds `batch` and matches the tip plus `batches`. */
  failure(batches: readonly Batch[], batch: Batch): Trial | undefined {
    return this.holding(batch).find(
      (trial) =>
        trial.status === 'failed' && sharedScope(trial.covers, batch.scopes) && trial.matches(batches),
    );
  }

  /**
   * A failure that the target has left behind, though only by overtaking it or in scopes where the same
   * batches have since passed. It can reject nobody, but a rebuild will very likely fail again.
   */
  lingers(trial: Trial): boolean {
    if (trial.status !== 'failed' || trial.current) return false;
    const unproven = trial.covers.filter((scope) => !this.passed(trial.open, scope));
    const stands = (scope: string): boolean =>
      within(trial.open, scope).length > 0 && trial.onlyOvertakenIn(scope);
    return unproven.length > 0 && unproven.every(stands);
  }

  /** A conflict that building `path` would only run into again. */
  conflict(path: readonly Batch[]): Trial | undefined {
    if (!this.anyConflict) return undefined;
    for (const [index, batch] of path.entries()) {
      const found = this.setbacks
        .get(batch)
        ?.find((trial) => trial.status === 'conflict' && trial.matches(path.slice(0, index + 1)));
      if (found) return found;
    }
    return undefined;
  }

  /** The builds that settle `path` for its head, or will; nothing if that takes a new one. */
  answer(path: readonly Batch[], head: Batch): Trial[] | undefined {
    if (!this.byBatch.has(head) && !this.anyConflict) return undefined;
    const setback = this.failure(path, head) ?? this.conflict(path);
    if (setback) return [setback];

    const trials: Trial[] = [];
    for (const scope of head.scopes) {
      const trial = this.testing(path, scope);
      if (!trial) return undefined;
      trials.push(trial);
    }
    const voucher = this.voucher(head);
    if (!voucher) return undefined;
    const vouched = voucher.status === 'passed' || trials.some((trial) => trial.vouchesFor(head));
    return vouched ? trials : [...trials, voucher];
  }

  private best(batch: Batch, fits: (trial: Trial) => boolean): Trial | undefined {
    let running: Trial | undefined;
    for (const trial of this.holding(batch)) {
      if (!trial.hopeful || !fits(trial)) continue;
      if (trial.status === 'passed') return trial;
      running ??= trial;
    }
    return running;
  }
}
