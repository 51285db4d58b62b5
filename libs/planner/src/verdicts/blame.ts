import { MaxByScope } from '../max-by-scope';
import { coversAll, holdsAll, type Scopes, withScopes } from '../scopes';
import type { Batch, Decisions, Snapshot } from '../snapshot';
import { shortForm } from '../spell-out';
import type { BuildView } from './build-view';
import type { Evidence } from './evidence';

/** What follows from the failures and conflicts whose paths came true. Batches are given by ID. */
export interface Blame {
  reject: Decisions['reject'];
  accuse: Decisions['accuse'];
  /** The rejected batches, and the batches that were written on them. */
  removed: Set<number>;
  /**
   * The batches that stay in the queue although no other batch waits for them, and the batches that were written on
   * them. Each has the build that it is set aside for: its own failure, which awaits a sign that CI works, or a
   * failure of the bare target.
   */
  setAside: Map<number, BuildView>;
  /** The batches that failed where the target is not known to be green, each with the scopes to check. */
  needsTargetCheck: Map<number, Scopes>;
}

/**
 * Decides, for each failure or conflict whose path came true, whether the batch or the target is at fault. Say that
 * `[A,B]` has failed, and A has landed:
 *
 * - If the target is green and the failure is confirmed, B is rejected.
 * - If the target is green, and no pass has shown yet that CI works, B is accused and set aside until one does.
 * - If the target is not known to be green, B keeps its place while the bare target is built.
 * - If the bare target has failed too, B is set aside until that changes.
 * - If the accusation is among `doubted`, B stays set aside until a new build of B alone has ended.
 */
export function assignBlame(
  { batches, target }: Snapshot,
  evidence: Evidence,
  doubted: readonly BuildView[],
): Blame {
  const blame: Blame = {
    reject: [],
    accuse: [],
    removed: new Set(),
    setAside: new Map(),
    needsTargetCheck: new Map(),
  };
  if (doubted.length === 0 && !evidence.builds.some((build) => build.unsuccessful)) return blame;

  const targetChecks = evidence.builds.filter((build) => build.isTargetCheck && build.upToDate);
  const green = targetChecks
    .filter((check) => check.status === 'passed')
    .reduce((set, check) => withScopes(set, check.covers), target.green);

  const holdAgainst = (batch: Batch, build: BuildView): void => {
    if (build.unconfirmed) {
      blame.setAside.set(batch.id, build);
      if (!build.record.accused) blame.accuse.push({ batch: batch.id, build: build.record.id });
    } else {
      blame.reject.push({ batch: batch.id, build: build.record.id });
      blame.removed.add(batch.id);
    }
  };

  const judge = (batch: Batch, build: BuildView): void => {
    const unknown = shortForm(build.covers).filter((scope) => !holdsAll(green, [scope]));
    if (build.status === 'conflict' || unknown.length === 0) return holdAgainst(batch, build);
    // One build of the bare target can also confirm the failure, if it covers as much.
    const toCheck = build.unconfirmed ? shortForm(build.covers) : unknown;
    const failedCheck = targetChecks.find(
      (check) => check.status === 'failed' && coversAll(toCheck, check.covers),
    );
    if (failedCheck) blame.setAside.set(batch.id, failedCheck);
    else blame.needsTargetCheck.set(batch.id, toCheck);
  };

  // A batch is judged only when nothing in its scopes can still land before it. This collects the scopes of
  // the batches that can: those in the open landing, and then each batch that the loop below leaves in line.
  const mayLandFirst = new MaxByScope();
  for (const batch of batches) if (batch.landing) mayLandFirst.record(batch.scopes, batch.id);

  const lastBuiltId = [...evidence.builds, ...doubted].reduce(
    (most, { last }) => Math.max(most, last?.id ?? 0),
    0,
  );
  for (const batch of batches) {
    if (batch.landing) continue;
    for (const id of batch.requires) {
      const cause = blame.setAside.get(id);
      if (cause) blame.setAside.set(batch.id, cause);
      if (blame.removed.has(id)) blame.removed.add(batch.id);
    }
    if (batch.id > lastBuiltId) continue;

    // An accusation stands whatever lands afterwards, since the batch's turn had come when it was made.
    const accusation = evidence
      .containing(batch)
      .find((build) => build.record.accused && build.last === batch);
    if (accusation && !isOutOfLine(batch, blame)) holdAgainst(batch, accusation);

    const doubt = doubted.find((build) => build.record.accused && build.last === batch);
    if (doubt && !isOutOfLine(batch, blame)) {
      const secondTry = secondTryAfter(doubt, evidence);
      if (!secondTry || secondTry.status === 'running') blame.setAside.set(batch.id, doubt);
      else if (secondTry.status === 'failed') judge(batch, secondTry);
    }

    // A path has come true when every other batch in it has landed.
    const cameTrue = evidence.unsuccessfulEndingIn(batch).filter((build) => build.inFlight.length === 1);
    const overtaken = evidence
      .containing(batch)
      .filter(
        (build) =>
          evidence.isLikelyToFailAgain(build) && build.ranOnOvertakenTip && holdsAll(green, build.covers),
      );
    for (const build of [...cameTrue, ...overtaken]) {
      if (!isOutOfLine(batch, blame) && !mayLandFirst.hasAnyIn(batch.scopes)) judge(batch, build);
    }
    if (isOutOfLine(batch, blame)) blame.needsTargetCheck.delete(batch.id);
    else mayLandFirst.record(batch.scopes, batch.id);
  }
  return blame;
}

/** Returns the build of a doubted failure's batch alone, if one has begun since. */
export const secondTryAfter = ({ last, record }: BuildView, evidence: Evidence): BuildView | undefined =>
  last &&
  evidence
    .containing(last)
    .findLast((build) => build.record.id > record.id && build.record.batches.length === 1);

/** Whether the batch is being removed or is set aside. In both cases no batch depends on it. */
export const isOutOfLine = ({ id }: Batch, blame: Blame): boolean =>
  blame.removed.has(id) || blame.setAside.has(id);

export const containsSetAside = (build: BuildView, blame: Blame): boolean =>
  build.inFlight.some(({ id }) => blame.setAside.has(id));
