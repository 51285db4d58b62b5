import { EVERY_SCOPE, isEvery, type Scopes } from './scopes';
import type { Batch, Build, Move, Snapshot } from './snapshot';

/** Whether a change to `scopes` alters what `scope` holds. Any change alters `*`, the whole tree. */
export const touches = (scopes: Scopes, scope: string): boolean =>
  scope === EVERY_SCOPE ? scopes.length > 0 : scopes.includes(scope) || isEvery(scopes);

export const within = (batches: readonly Batch[], scope: string): Batch[] =>
  batches.filter((batch) => touches(batch.scopes, scope));

export const byId = (a: { id: number }, b: { id: number }): number => a.id - b.id;

export const sameBatches = (a: readonly Batch[], b: readonly Batch[]): boolean =>
  a.length === b.length && a.every((batch, index) => batch === b[index]);

export function append<K, V>(lists: Map<K, V[]>, key: K, value: V): void {
  const list = lists.get(key);
  if (list) list.push(value);
  else lists.set(key, [value]);
}

type MovesIn = (scope: string) => readonly Move[];

/** A build, seen from the present tip. */
export class Trial {
  /** The scopes in which it holds nothing but `open`. */
  private readonly whole: string[] = [];
  private contents: Map<string, Batch[] | undefined> | undefined;
  private upToDate: boolean | undefined;

  constructor(
    readonly build: Build,
    /** Its batches that are still in flight, in line order. */
    readonly open: readonly Batch[],
    readonly covers: Scopes,
    private readonly movesIn: MovesIn,
  ) {}

  get status(): Build['status'] {
    return this.build.status;
  }

  /** It passed, or still may. */
  get hopeful(): boolean {
    return this.status === 'passed' || this.status === 'running';
  }

  /** The target has not left it behind in any scope that it covers. */
  get current(): boolean {
    return (this.upToDate ??= !this.covers.some((scope) => this.missedMoveIn(scope)));
  }

  /** What it adds to the tip in `scope`; nothing if it does not cover that or missed a move there. */
  contentIn(scope: string): readonly Batch[] | undefined {
    if (this.whole.includes(scope)) return this.open;
    if (!this.covers.includes(scope) && !isEvery(this.covers)) return undefined;
    if (this.contents?.has(scope)) return this.contents.get(scope);
    // Most builds cover one scope and hold nothing from outside it.
    if (this.current && this.open.every((batch) => touches(batch.scopes, scope))) {
      this.whole.push(scope);
      return this.open;
    }
    const content = this.current || !this.missedMoveIn(scope) ? within(this.open, scope) : undefined;
    (this.contents ??= new Map()).set(scope, content);
    return content;
  }

  /** It covers `scope`, and there it equals the tip plus exactly `content`. */
  adds(content: readonly Batch[], scope: string): boolean {
    if (this.open.length < content.length) return false;
    const own = this.contentIn(scope);
    return own !== undefined && sameBatches(own, content);
  }

  /** It equals the tip plus `batches` in every scope that it covers. */
  matches(batches: readonly Batch[]): boolean {
    return this.covers.every((scope) => this.adds(within(batches, scope), scope));
  }

  vouchesFor(batch: Batch): boolean {
    const { batches, vouches } = this.build;
    return vouches > 0 && batches.includes(batch.id, -vouches);
  }

  /** All that it missed in `scope` are landings of batches that overtook it. */
  onlyOvertakenIn(scope: string): boolean {
    const last = this.open.at(-1)?.id ?? Infinity;
    return this.movesIn(scope).every((move) => !this.missed(move) || (move.batch ?? 0) > last);
  }

  private missedMoveIn(scope: string): boolean {
    return this.movesIn(scope).some((move) => this.missed(move));
  }

  private missed({ version, batch }: Move): boolean {
    return version > this.build.baseVersion && (batch === undefined || !this.build.batches.includes(batch));
  }
}

/** The builds that can still say something: not those that are stopping or hold a dropped batch. */
export function trialsOf({ batches, builds, target }: Snapshot): Trial[] {
  const inFlight = new Map<number, Batch>();
  const lastBuilt = builds.reduce((last, build) => Math.max(last, ...build.batches), 0);
  for (const batch of batches) if (batch.id <= lastBuilt) inFlight.set(batch.id, batch);
  const landed = new Set(target.moves.map((move) => move.batch));
  const movesIn = indexMoves(target.moves);

  const trials: Trial[] = [];
  for (const build of builds) {
    if (build.status === 'stopping') continue;
    let { batches: ids, covers } = build;
    if (build.status === 'conflict') {
      // A conflict speaks only of the batch that would not apply and of what lay beneath it.
      const culprit = inFlight.get(build.conflictBatch ?? ids.at(-1) ?? NaN);
      if (!culprit) continue;
      ids = ids.slice(0, ids.indexOf(culprit.id) + 1);
      covers = culprit.scopes;
    }
    const open: Batch[] = [];
    const intact = ids.every((id) => {
      const batch = inFlight.get(id);
      return batch ? open.push(batch) : landed.has(id);
    });
    if (intact) trials.push(new Trial(build, open.sort(byId), covers, movesIn));
  }
  return trials;
}

function indexMoves(moves: readonly Move[]): MovesIn {
  const all = moves.filter((move) => move.scopes.length > 0);
  const named = new Map<string, Move[]>();
  for (const move of all) for (const scope of move.scopes) append(named, scope, move);
  const wide = named.get(EVERY_SCOPE);
  return (scope) => {
    if (scope === EVERY_SCOPE) return all;
    const own = named.get(scope) ?? [];
    return wide ? [...own, ...wide] : own;
  };
}
