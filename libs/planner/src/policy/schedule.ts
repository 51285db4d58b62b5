import { touchingAny } from '../lists';
import type { Scopes } from '../scopes';
import type { Batch, Decisions, Start } from '../snapshot';
import { shortForm } from '../spell-out';
import type { JobInLine } from '../verdicts/job-in-line';
import { contentKey, type WantedPath } from './batch-plan';
import type { Forecast } from './forecast';
import { rankOf } from './rank';
import { countVouchable } from './shared-builds';
import { TUNING } from './tuning';

/** A job that would start now if it had a slot. */
export interface Claim {
  /** It is the same for every path that needs this job. */
  key: string | number;
  path: WantedPath;
  covers: Scopes;
  /** It is absent if the job belongs to a build that has not begun. */
  waiting?: JobInLine;
}

/** Collects the claims of one plan, each of them once. */
export class Claims {
  readonly all: Claim[] = [];
  private readonly keys = new Set<Claim['key']>();

  constructor(private readonly forecast: Forecast) {}

  /** Returns the claims that `paths` would add. A job makes none until the jobs that it needs have passed. */
  of(paths: readonly WantedPath[]): Claim[] {
    const { evidence, layout } = this.forecast.state;
    const found = new Map<Claim['key'], Claim>();
    function consider(claim: Claim): void {
      const { key, path, covers } = claim;
      const isReady = layout
        .needsOf(covers, path.head)
        .every((scope) => evidence.hasPassed(path.batches, scope));
      if (isReady && !found.has(key)) found.set(key, claim);
    }
    for (const path of paths) {
      for (const job of path.jobs)
        if (job.record.status === 'waiting')
          consider({ key: job.record.id, path, covers: job.covers, waiting: job });
      for (const covers of path.toStart) consider({ key: contentKey(path, covers), path, covers });
    }
    return [...found.values()].filter(({ key }) => !this.keys.has(key));
  }

  add(claims: readonly Claim[]): void {
    for (const claim of claims) {
      this.keys.add(claim.key);
      this.all.push(claim);
    }
  }
}

/**
 * Returns the claims in the order in which they get slots. Among changes, one with much work left counts as having come
 * later. Among a change's jobs the longest goes first, since it sets the wait, unless another is likely to fail and so
 * make the rest needless.
 */
export function inSlotOrder(claims: readonly Claim[], { state }: Forecast): Claim[] {
  const { layout, snapshot } = state;
  if (!snapshot.rules) return [...claims];
  const workSec = new Map<Batch, number>();
  for (const { path, covers } of claims)
    workSec.set(path.head, (workSec.get(path.head) ?? 0) + layout.estimateSec(covers, path.head));

  const ranked = claims.map((claim) => {
    const { covers, path } = claim;
    const leftSec = workSec.get(path.head) ?? 0;
    const savedSec = layout.failRate(covers) * leftSec;
    return {
      claim,
      rank: rankOf(path.head) + TUNING.workWeight * leftSec,
      goesFirst: Number(savedSec > TUNING.failFirstFactor * layout.estimateSec(covers, path.head)),
      sec: layout.chainSec(covers, path.head),
    };
  });
  return ranked
    .sort((a, b) => a.rank - b.rank || b.goesFirst - a.goesFirst || b.sec - a.sec)
    .map(({ claim }) => claim);
}

/** Gives each claim a slot. A build begins with its first job, and its other jobs then wait. */
export function grant(
  claims: readonly Claim[],
  resumed: readonly WantedPath[],
  forecast: Forecast,
): Pick<Decisions, 'start' | 'release'> {
  const granted = new Set(claims.map(({ key }) => key));
  const begun = new Set<string>();

  function begin(path: WantedPath): Start {
    const vouches = countVouchable(path, forecast.state.snapshot.maxChangesPerBuild);
    const jobs: Start['jobs'] = [];
    for (const covers of path.toStart) {
      const key = contentKey(path, covers);
      if (begun.has(key)) continue;
      begun.add(key);
      jobs.push({
        batches: touchingAny(path.batches, covers).map(({ id }) => id),
        vouches: touchingAny(path.batches.slice(-vouches), covers).length,
        covers: shortForm(covers),
        hasSlot: granted.has(key),
      });
    }
    const reuses = path.jobs.map(({ record }) => record.id);
    return { batches: path.batches.map(({ id }) => id), vouches, standing: 'open', jobs, reuses };
  }

  const paths = new Set([...claims.flatMap(({ path, waiting }) => (waiting ? [] : [path])), ...resumed]);
  return {
    start: [...paths].map(begin).filter(({ jobs }) => jobs.length > 0),
    release: claims.flatMap(({ waiting }) => waiting?.record.id ?? []),
  };
}
