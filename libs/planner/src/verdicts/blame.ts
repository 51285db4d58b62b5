import { MaxByScope } from '../max-by-scope';
import { coversAll, holdsAll, type Scopes, sharedScope } from '../scopes';
import type { Batch, Decisions, Snapshot } from '../snapshot';
import { shortForm } from '../spell-out';
import type { JobInLine } from './job-in-line';
import type { Evidence } from './evidence';
import type { Controls } from './failures';
import { isRefusedForGood } from './refusals';
import { stepAfter } from './rule';

/** What a batch that is set aside waits for. */
export type SetAside =
  /** A pass without it, which shows that CI works. */
  | { until: 'control'; failure: JobInLine }
  /** The result of a new job of it alone, which may not have begun. */
  | { until: 'second-try'; failure: JobInLine; secondTry?: JobInLine }
  /** A pass of the bare target, which has failed too. */
  | { until: 'green'; failure: JobInLine }
  /** The push of another batch, which shows that the remote accepts some. */
  | { until: 'push'; failure?: undefined };

/** What follows from the failures and conflicts whose paths came true. Batches are given by ID. */
export interface Blame {
  reject: Decisions['reject'];
  accuse: Decisions['accuse'];
  /** The rejected batches, and the batches that were written on them. */
  removed: Set<number>;
  /** The batches that stay in the queue although no other waits for them, and the batches that were written on them. */
  setAside: Map<number, SetAside>;
  /** The batches that failed where the target is not known to be green, each with the scopes to check. */
  needsTargetCheck: Map<number, Scopes>;
}

/**
 * Decides, for each failure or conflict whose path came true, whether the batch or the target is at fault. Say that
 * `[A,B]` has failed, and A has landed:
 *
 * - If the target is not known to be green, B keeps its place while the bare target is built.
 * - If the bare target has failed too, B is set aside until that changes.
 * - Otherwise B is accused, and is set aside until the rule in `rule.ts` blames it or it passes.
 *
 * The batches in `refused` are set aside as well.
 */
export function assignBlame(
  { batches, target: { green } }: Snapshot,
  evidence: Evidence,
  controls: Controls,
  refused: readonly Batch[],
): Blame {
  const blame: Blame = {
    reject: [],
    accuse: [],
    removed: new Set(),
    setAside: new Map(),
    needsTargetCheck: new Map(),
  };
  const lastRefused = batches.findLast(({ refusals }) => refusals);
  if (!lastRefused && !evidence.jobs.some((job) => job.unsuccessful)) return blame;

  function reject(batch: Batch, job?: JobInLine): void {
    blame.reject.push({ batch: batch.id, job: job?.record.id });
    blame.removed.add(batch.id);
  }

  function awaitTarget(batch: Batch, failure: JobInLine): void {
    const red = evidence.jobs.find(
      (check) =>
        check.isTargetCheck &&
        check.status === 'failed' &&
        check.upToDate &&
        coversAll(failure.covers, check.covers),
    );
    if (red) return void blame.setAside.set(batch.id, { until: 'green', failure: red });
    blame.needsTargetCheck.set(batch.id, shortForm(failure.covers));
    if (failure.isAccusation) blame.setAside.set(batch.id, { until: 'control', failure });
  }

  function judge(batch: Batch, failure: JobInLine): void {
    if (failure.status === 'conflict') return reject(batch, failure);
    if (!holdsAll(green, failure.covers)) return awaitTarget(batch, failure);

    const { record } = failure;
    if (!failure.isAccusation) blame.accuse.push(record.id);
    const control = controls.after(record);
    const secondTry = evidence
      .containing(batch)
      .findLast(
        ({ record: { standing, id }, covers }) =>
          standing === 'second-try' && id > record.id && sharedScope(covers, failure.covers),
      );
    const secondFailure = secondTry?.status === 'failed' ? secondTry : undefined;
    switch (stepAfter(record, control ? [control] : [], secondFailure ? [secondFailure.record] : [])) {
      case 'check-ci':
        return void blame.setAside.set(batch.id, { until: 'control', failure });
      case 'try-again': {
        const running = secondFailure ? undefined : secondTry;
        return void blame.setAside.set(batch.id, { until: 'second-try', failure, secondTry: running });
      }
      case 'blame':
        return reject(batch, secondFailure);
    }
  }

  // A batch is judged only when nothing in its scopes can still land before it. This collects the scopes of
  // the batches that can: those in the open landing, and then each batch that the loop below leaves in line.
  const mayLandFirst = new MaxByScope();
  for (const batch of batches) if (batch.landing) mayLandFirst.record(batch.scopes, batch.id);

  const lastJudgedId = evidence.jobs.reduce(
    (most, { last }) => Math.max(most, last?.id ?? 0),
    lastRefused?.id ?? 0,
  );
  for (const batch of batches) {
    if (batch.landing) continue;
    for (const id of batch.requires) {
      const cause = blame.setAside.get(id);
      if (cause) blame.setAside.set(batch.id, cause);
      if (blame.removed.has(id)) blame.removed.add(batch.id);
    }
    if (batch.id > lastJudgedId || isOutOfLine(batch, blame)) continue;

    // An accusation stands whatever lands afterwards, since the batch's turn had come when it was made.
    const accusation = evidence.containing(batch).find((job) => job.isAccusation && job.last === batch);
    if (accusation) judge(batch, accusation);
    else if (isRefusedForGood(batch)) reject(batch);
    else if (refused.includes(batch)) blame.setAside.set(batch.id, { until: 'push' });
    else if (!mayLandFirst.hasAnyIn(batch.scopes)) {
      for (const job of evidence.unsuccessfulOnTruePaths(batch, green))
        if (!isOutOfLine(batch, blame)) judge(batch, job);
      if (isOutOfLine(batch, blame)) blame.needsTargetCheck.delete(batch.id);
    }
    if (!isOutOfLine(batch, blame)) mayLandFirst.record(batch.scopes, batch.id);
  }
  return blame;
}

/** Whether the batch is being removed or is set aside. In both cases no batch depends on it. */
export const isOutOfLine = ({ id }: Batch, blame: Blame): boolean =>
  blame.removed.has(id) || blame.setAside.has(id);

export const containsSetAside = (job: JobInLine, blame: Blame): boolean =>
  job.inFlight.some(({ id }) => blame.setAside.has(id));
