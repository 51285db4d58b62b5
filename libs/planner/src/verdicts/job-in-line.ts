import { append, byId, sameBatches, touches, touching } from '../lists';
import { EVERY_SCOPE, type Scopes } from '../scopes';
import type { Batch, Job, Move, Snapshot } from '../snapshot';

/** Returns the moves of the target that altered a scope. */
type MovesIn = (scope: string) => readonly Move[];

/**
 * A job compared with the present tip of the target. Since the job started, some of its batches may have
 * landed, and the target may have made moves that the job does not contain.
 */
export class JobInLine {
  /** The last of its batches that is still in flight. */
  readonly last: Batch | undefined;
  // These three fields cache results, since one plan asks the same questions many times.
  private readonly scopesTouchedByAll: string[] = [];
  private contentByScope: Map<string, Batch[] | undefined> | undefined;
  private missedNothing: boolean | undefined;

  constructor(
    /** The job as the snapshot gives it. */
    readonly record: Job,
    /** Its batches that are still in flight, in line order. */
    readonly inFlight: readonly Batch[],
    readonly covers: Scopes,
    private readonly movesIn: MovesIn,
  ) {
    this.last = inFlight.at(-1);
  }

  /** A job that waits for a slot will tell as much as one that runs, so it counts as running. */
  get status(): Job['status'] {
    return this.record.status === 'waiting' ? 'running' : this.record.status;
  }

  /** Whether it failed or ran into a conflict. Otherwise it has passed or is still running. */
  get unsuccessful(): boolean {
    return this.status !== 'passed' && this.status !== 'running';
  }

  get isAccusation(): boolean {
    return this.record.standing === 'accused';
  }

  /** Whether it is a job of the target alone, with no batch on top. */
  get isTargetCheck(): boolean {
    return this.record.batches.length === 0;
  }

  /** Whether it contains every move that the target has made in the scopes that it covers. */
  get upToDate(): boolean {
    return (this.missedNothing ??= !this.covers.some((scope) => this.missedMoveIn(scope)));
  }

  /**
   * Returns the batches that it adds to the tip in `scope`. Returns undefined if it says nothing about that
   * scope, because it does not cover it or lacks one of the target's moves there.
   */
  contentIn(scope: string): readonly Batch[] | undefined {
    if (this.scopesTouchedByAll.includes(scope)) return this.inFlight;
    if (!touches(this.covers, scope)) return undefined;
    if (this.contentByScope?.has(scope)) return this.contentByScope.get(scope);
    // Most jobs cover one scope that all their batches touch, and that case needs no list of its own.
    if (this.upToDate && this.inFlight.every((batch) => touches(batch.scopes, scope))) {
      this.scopesTouchedByAll.push(scope);
      return this.inFlight;
    }
    const content = this.upToDate || !this.missedMoveIn(scope) ? touching(this.inFlight, scope) : undefined;
    this.contentByScope ??= new Map();
    this.contentByScope.set(scope, content);
    return content;
  }

  /** Whether it covers `scope`, and its tree in that scope is the tip plus exactly `content`. */
  hasContent(content: readonly Batch[], scope: string): boolean {
    if (this.inFlight.length < content.length) return false;
    const own = this.contentIn(scope);
    return own !== undefined && sameBatches(own, content);
  }

  /** Whether its tree is the tip plus `batches` in every scope that it covers. */
  matches(batches: readonly Batch[]): boolean {
    return this.covers.every((scope) => this.hasContent(touching(batches, scope), scope));
  }

  /** Whether `batch` lies in its `base..head`, which is the range that CI was asked to test. */
  vouchesFor(batch: Batch): boolean {
    const { batches, vouches } = this.record;
    return vouches > 0 && batches.includes(batch.id, -vouches);
  }

  /** Whether every move that it lacks in `scope` is the landing of a later batch, which overtook it. */
  onlyOvertakenIn(scope: string): boolean {
    const lastId = this.last?.id ?? Infinity;
    const overtook = ({ batch }: Move): boolean => batch !== undefined && batch > lastId;
    return this.movesIn(scope).every((move) => !this.missed(move) || overtook(move));
  }

  /**
   * Whether it put its one batch in flight on a green commit that the target really had, and only later batches have
   * landed since. Say that D overtakes A, and `[A]` then fails. A would have been rejected for that had D waited.
   */
  get ranOnOvertakenTip(): boolean {
    const [batch, ...others] = this.inFlight;
    if (!batch || others.length > 0 || batch.id !== this.record.batches.at(-1)) return false;
    const moves = this.covers
      .flatMap(this.movesIn)
      .filter(({ version }) => version > this.record.baseVersion);
    const lastOwn = Math.max(0, ...moves.filter((move) => !this.missed(move)).map(({ version }) => version));
    const overtook = (move: Move): boolean =>
      move.onGreen === true && (move.batch ?? 0) > batch.id && move.version > lastOwn;
    return moves.every((move) => !this.missed(move) || overtook(move));
  }

  private missedMoveIn(scope: string): boolean {
    return this.movesIn(scope).some((move) => this.missed(move));
  }

  /** A job lacks a move that came after it started, unless the move landed one of its own batches. */
  private missed({ version, batch }: Move): boolean {
    return version > this.record.baseVersion && (batch === undefined || !this.record.batches.includes(batch));
  }
}

/**
 * Returns a view of each job whose result can still be used. That leaves out jobs that are stopping, and
 * jobs that contain a batch that left the queue without landing.
 */
export function viewJobs({ batches, jobs, target }: Snapshot): JobInLine[] {
  const batchesById = new Map<number, Batch>();
  const lastBuiltId = jobs.reduce((last, job) => Math.max(last, ...job.batches), 0);
  for (const batch of batches) if (batch.id <= lastBuiltId) batchesById.set(batch.id, batch);
  const landed = new Set(target.moves.map((move) => move.batch));
  const movesIn = indexMoves(target.moves);

  const views: JobInLine[] = [];
  for (const job of jobs) {
    if (job.status === 'stopping' || job.outOfOrder) continue;
    let { batches: ids, covers } = job;
    if (job.status === 'conflict') {
      // A conflict tells us only about the batch that would not apply and the batches before it.
      const conflictingId = job.conflictBatch ?? ids.at(-1);
      const conflicting = conflictingId === undefined ? undefined : batchesById.get(conflictingId);
      if (!conflicting) continue;
      ids = ids.slice(0, ids.indexOf(conflicting.id) + 1);
      covers = conflicting.scopes;
    }
    const inFlight: Batch[] = [];
    let hasDroppedBatch = false;
    for (const id of ids) {
      const batch = batchesById.get(id);
      if (batch) inFlight.push(batch);
      else if (!landed.has(id)) hasDroppedBatch = true;
    }
    if (!hasDroppedBatch) views.push(new JobInLine(job, inFlight.sort(byId), covers, movesIn));
  }
  return views;
}

function indexMoves(moves: readonly Move[]): MovesIn {
  const byScope = new Map<string, Move[]>();
  for (const move of moves) for (const scope of move.scopes) append(byScope, scope, move);
  const inEveryScope = byScope.get(EVERY_SCOPE);
  return (scope) => {
    if (scope === EVERY_SCOPE) return inEveryScope ?? [];
    const own = byScope.get(scope) ?? [];
    return inEveryScope ? [...own, ...inEveryScope] : own;
  };
}
