import { append, byId } from '../lists';
import { EVERY_SCOPE, isEvery, type Scopes } from '../scopes';
import type { Batch } from '../snapshot';
import { shortForm } from '../spell-out';

/**
 * Finds the earlier batches that each batch depends on. It stores one list of batches for each scope, called
 * a lane, and not the edges, whose number grows with the square of the length of the line.
 */
export class DependencyGraph {
  private readonly lanes = new Map<string, Batch[]>();
  /** How many batches, from the front of the line, have been added to `lanes`. */
  private indexedCount = 0;
  private readonly cachedDependencies = new Map<Batch, Batch[]>();
  private batchesById: Map<number, Batch> | undefined;

  constructor(
    /** The batches in line order. */
    readonly batches: readonly Batch[],
    /** A batch is built only if at most this many batches are ahead of it in each of its lanes. */
    private readonly depth: number,
  ) {}

  /** Returns its dependencies in line order, or undefined if it is too far back to be built. */
  dependenciesOf(batch: Batch): readonly Batch[] | undefined {
    const cached = this.cachedDependencies.get(batch);
    if (cached) return cached;
    const lanes = this.lanesOf(batch.scopes, batch);
    if (!this.isNearFrontOf(lanes, batch)) return undefined;
    let found: Batch[] = [];
    for (const lane of lanes) {
      const first = lane[0];
      if (first && first.id < batch.id) found = mergeInOrder(found, lane, batch.id);
    }
    this.cachedDependencies.set(batch, found);
    return found;
  }

  /** Whether it is near enough to the front of each of its lanes to be built. */
  isWithinDepth(batch: Batch): boolean {
    return this.isNearFrontOf(this.lanesOf(batch.scopes, batch), batch);
  }

  /** Returns `path` together with every batch that its batches were written on, in line order. */
  withRequired(path: readonly Batch[]): readonly Batch[] {
    if (path.every((batch) => batch.requires.length === 0)) return path;
    this.batchesById ??= new Map(this.batches.map((batch) => [batch.id, batch]));
    const all = new Set(path);
    // The loop also visits the batches that it adds, so it follows a whole stack.
    for (const batch of all) {
      for (const id of batch.requires) {
        const required = this.batchesById.get(id);
        if (required) all.add(required);
      }
    }
    return [...all].sort(byId);
  }

  private isNearFrontOf(lanes: (readonly Batch[])[], batch: Batch): boolean {
    return lanes.every((lane) => (lane[this.depth]?.id ?? Infinity) >= batch.id);
  }

  /** The lanes are filled only as far as `upTo`, so a plan does no work for the far end of a long line. */
  private lanesOf(scopes: Scopes, upTo: Batch): (readonly Batch[])[] {
    if (isEvery(scopes)) return [this.batches];
    let next = this.batches[this.indexedCount];
    while (next && next.id < upTo.id) {
      for (const scope of shortForm(next.scopes)) append(this.lanes, scope, next);
      next = this.batches[++this.indexedCount];
    }
    const lanes = [this.lanes.get(EVERY_SCOPE) ?? []];
    for (const scope of scopes) lanes.push(this.lanes.get(scope) ?? []);
    return lanes;
  }
}

/** Merges the batches of `lane` that come before `beforeId` into `found`, in line order and without repeats. */
function mergeInOrder(found: readonly Batch[], lane: readonly Batch[], beforeId: number): Batch[] {
  const merged: Batch[] = [];
  let taken = 0;
  for (const batch of lane) {
    if (batch.id >= beforeId) break;
    let next = found[taken];
    while (next && next.id <= batch.id) {
      if (next !== batch) merged.push(next);
      next = found[++taken];
    }
    merged.push(batch);
  }
  return taken < found.length ? merged.concat(found.slice(taken)) : merged;
}
