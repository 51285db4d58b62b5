import type { BuildView } from './build-view';
import type { Evidence } from './evidence';
import { MaxByScope } from './max-by-scope';
import { coversAll, holdsAll, type Scopes, withScopes } from './scopes';
import type { Batch, Decisions, Snapshot } from './snapshot';

/** What follows from the failures and conflicts whose paths came true. Batches are given by ID. */
export interface Blame {
  reject: Decisions['reject'];
  /** The rejected batches, and the batches that were written on them. */
  removed: Set<number>;
  /**
   * The batches that failed where the target alone fails too, and the batches that were written on them, each
   * with the failed target check. They stay in the queue, but no other batch waits for them.
   */
  blockedByRedTarget: Map<number, BuildView>;
  /** The batches that failed where the target is not known to be green, each with the scopes to check. */
  needsTargetCheck: Map<number, Scopes>;
  /**
   * Those of them for which only CI is in doubt, each with its failed build. Any later pass of the same scopes
   * settles it as well as a target check would.
   */
  awaitsAnyPass: Map<number, BuildView>;
}

/** Decides, for each failure or conflict whose path came true, whether the batch or the target is at fault. */
export function assignBlame({ batches, target }: Snapshot, evidence: Evidence): Blame {
  const blame: Blame = {
    reject: [],
    removed: new Set(),
    blockedByRedTarget: new Map(),
    needsTargetCheck: new Map(),
    awaitsAnyPass: new Map(),
  };
  if (!evidence.builds.some((build) => build.unsuccessful)) return blame;

  const targetChecks = evidence.builds.filter((build) => build.isTargetCheck && build.upToDate);
  const green = targetChecks
    .filter((check) => check.status === 'passed')
    .reduce((set, check) => withScopes(set, check.covers), target.green);

  const judge = (batch: Batch, build: BuildView): void => {
    const unknown = build.covers.filter((scope) => !holdsAll(green, [scope]));
    const notGreen = build.unconfirmed ? build.covers : unknown;
    if (build.status === 'conflict' || notGreen.length === 0) {
      blame.reject.push({ batch: batch.id, build: build.record.id });
      blame.removed.add(batch.id);
      return;
    }
    const failedCheck = targetChecks.find(
      (check) => check.status === 'failed' && coversAll(notGreen, check.covers),
    );
    if (failedCheck) blame.blockedByRedTarget.set(batch.id, failedCheck);
    else blame.needsTargetCheck.set(batch.id, notGreen);
    if (unknown.length === 0) blame.awaitsAnyPass.set(batch.id, build);
  };

  // A batch is judged only when nothing in its scopes can still land before it. This collects the scopes of
  // the batches that can: those in the open landing, and then each batch that the loop below leaves in line.
  const mayLandFirst = new MaxByScope();
  for (const batch of batches) if (batch.landing) mayLandFirst.record(batch.scopes, batch.id);

  const lastBuiltId = evidence.builds.reduce((most, { last }) => Math.max(most, last?.id ?? 0), 0);
  for (const batch of batches) {
    if (batch.landing) continue;
    for (const id of batch.requires) {
      const failedCheck = blame.blockedByRedTarget.get(id);
      if (failedCheck) blame.blockedByRedTarget.set(batch.id, failedCheck);
      if (blame.removed.has(id)) blame.removed.add(batch.id);
    }
    if (batch.id > lastBuiltId) continue;

    // A path has come true when every other batch in it has landed.
    const cameTrue = evidence.unsuccessfulEndingIn(batch).filter((build) => build.inFlight.length === 1);
    for (const build of cameTrue) {
      if (!isOutOfLine(batch, blame) && !mayLandFirst.hasAnyIn(batch.scopes)) judge(batch, build);
    }
    if (isOutOfLine(batch, blame)) blame.needsTargetCheck.delete(batch.id);
    else mayLandFirst.record(batch.scopes, batch.id);
  }
  return blame;
}

/** Whether the batch is being removed or is blocked by a red target. In both cases no batch depends on it. */
export const isOutOfLine = ({ id }: Batch, blame: Blame): boolean =>
  blame.removed.has(id) || blame.blockedByRedTarget.has(id);

export const containsBlockedBatch = (build: BuildView, blame: Blame): boolean =>
  build.inFlight.some(({ id }) => blame.blockedByRedTarget.has(id));
