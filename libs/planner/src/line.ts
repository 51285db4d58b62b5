import { EVERY_SCOPE, isEvery, type Scopes } from './scopes';
import type { Batch } from './snapshot';
import { append, byId } from './trial';

/** The batches that hold a place in the line, by scope, so that no pair is ever stored. */
export class Line {
  private readonly lanes = new Map<string, Batch[]>();
  private readonly known = new Map<Batch, Batch[]>();
  private indexed = 0;
  private numbered: Map<number, Batch> | undefined;

  constructor(
    readonly batches: readonly Batch[],
    /** The most batches that may be ahead of one in any lane for it to be built. */
    private readonly depth: number,
  ) {}

  /** Its dependencies in line order; nothing while it is too far back. */
  dependencies(batch: Batch): readonly Batch[] | undefined {
    const known = this.known.get(batch);
    if (known) return known;
    const found = this.ahead(batch, batch.scopes);
    if (found) this.known.set(batch, found);
    return found;
  }

  /** The earlier batches that touch `scopes`; nothing if there are too many. */
  ahead(batch: Batch, scopes: Scopes): Batch[] | undefined {
    const lanes = this.lanesOf(scopes, batch);
    if (!this.shallow(lanes, batch)) return undefined;
    let found: Batch[] = [];
    for (const lane of lanes) {
      if ((lane[0] ?? batch).id >= batch.id) continue;
      const merged: Batch[] = [];
      let taken = 0;
      for (const other of lane) {
        if (other.id >= batch.id) break;
        for (let next; (next = found[taken]) && next.id <= other.id; taken++)
          if (next !== other) merged.push(next);
        merged.push(other);
      }
      found = taken < found.length ? merged.concat(found.slice(taken)) : merged;
    }
    return found;
  }

  /** It is near enough to the front of each lane to be built. */
  reachable(batch: Batch): boolean {
    return this.shallow(this.lanesOf(batch.scopes, batch), batch);
  }

  /** `path` with everything that its batches were written on. */
  withRequired(path: readonly Batch[]): readonly Batch[] {
    if (path.every((batch) => batch.requires.length === 0)) return path;
    this.numbered ??= new Map(this.batches.map((batch) => [batch.id, batch]));
    const all = new Set(path);
    for (const batch of all) {
      for (const id of batch.requires) all.add(this.numbered.get(id) ?? batch);
    }
    return [...all].sort(byId);
  }

  private shallow(lanes: (readonly Batch[])[], batch: Batch): boolean {
    return lanes.every((lane) => (lane[this.depth]?.id ?? Infinity) >= batch.id);
  }

  /** Lanes are filled only as far back as anyone asks, which in a long line is not far. */
  private lanesOf(scopes: Scopes, upTo: Batch): (readonly Batch[])[] {
    if (isEvery(scopes)) return [this.batches];
    for (let next; (next = this.batches[this.indexed]) && next.id < upTo.id; this.indexed++) {
      for (const scope of next.scopes) append(this.lanes, scope, next);
    }
    const lanes = [this.lanes.get(EVERY_SCOPE) ?? []];
    for (const scope of scopes) lanes.push(this.lanes.get(scope) ?? []);
    return lanes;
  }
}

/** The greatest value so far among the batches that touch given scopes. */
export class Frontier {
  private readonly named = new Map<string, number>();
  private overall = -Infinity;

  at(scopes: Scopes): number {
    if (isEvery(scopes)) return this.overall;
    let value = this.named.get(EVERY_SCOPE) ?? -Infinity;
    for (const scope of scopes) value = Math.max(value, this.named.get(scope) ?? -Infinity);
    return value;
  }

  raise(scopes: Scopes, value: number): void {
    this.overall = Math.max(this.overall, value);
    for (const scope of scopes) this.named.set(scope, Math.max(value, this.named.get(scope) ?? -Infinity));
  }

  reaches(scopes: Scopes): boolean {
    return this.at(scopes) > -Infinity;
  }
}
