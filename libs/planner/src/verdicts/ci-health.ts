import { coversAll, sharedScope } from '../scopes';
import type { Build } from '../snapshot';

// A build may fail because CI is broken. So a failure counts against a change only once it is confirmed: a build of
// the same scopes has begun after it ended, and has passed.

type Content = Pick<Build, 'batches' | 'covers' | 'baseVersion'>;

/** A passed build that really ran. */
export interface Pass extends Content, Pick<Build, 'startedSec'> {
  /** When the pass before it ended. */
  previousPassSec: number;
}

/** A failed build that has not been retired. */
export interface Failure extends Content, Pick<Build, 'id'> {
  endedSec: number;
  confirmed: boolean;
  accused?: boolean;
}

export interface PassMeaning {
  /** The bare target had failed and has now passed, so what ran meanwhile in its scopes must be built again. */
  endsOutage: boolean;
  /** The failures that mean nothing. */
  discard: Failure[];
  /** The failures that may have been an outage's or a flake. Each is built again, unless its content has failed before. */
  doubt: Failure[];
  /** The failures that count from now on, unless they are built again. */
  confirm: Failure[];
}

const isBare = ({ batches }: Pick<Build, 'batches'>): boolean => batches.length === 0;

/** Whether `[A]` failed although `[A,B]` passed in its scopes. Either B mends what A broke, or the failure was a flake. */
export function passedBeneathLater(failure: Content, pass: Content): boolean {
  const head = failure.batches.at(-1);
  if (head === undefined || !pass.batches.slice(0, -1).includes(head)) return false;
  // The failure's other batches may have landed before the pass began.
  const hasTheRest =
    pass.baseVersion > failure.baseVersion || failure.batches.every((id) => pass.batches.includes(id));
  return hasTheRest && coversAll(pass.covers, failure.covers);
}

/** Works out what a pass shows about the failures before it. */
export function meaningOfPass(pass: Pass, failures: readonly Failure[]): PassMeaning {
  const related = failures.filter(({ covers }) => sharedScope(covers, pass.covers));
  const unconfirmed = failures.filter((failure) => !isBare(failure) && !failure.confirmed);
  if (isBare(pass) && related.some((failure) => isBare(failure) && coversAll(pass.covers, failure.covers))) {
    // A wider build of the bare target may have failed in another scope, which this pass says nothing about.
    const discard = related.filter((failure) => !isBare(failure) || coversAll(pass.covers, failure.covers));
    const elsewhere = unconfirmed.filter((failure) => !related.includes(failure));
    return { endsOutage: true, discard, doubt: elsewhere, confirm: [] };
  }

  // With no pass between them, a failure of the bare target or two accusations look like an outage.
  const inARow = failures.filter(({ endedSec }) => endedSec > pass.previousPassSec);
  const accused = inARow.filter((failure) => failure.accused);
  const doubted = inARow.some(isBare) ? inARow : accused.length > 1 ? accused : [];
  return {
    endsOutage: false,
    discard: [],
    doubt: failures.filter(
      (failure) =>
        (unconfirmed.includes(failure) && doubted.includes(failure)) || passedBeneathLater(failure, pass),
    ),
    confirm: unconfirmed.filter(
      ({ endedSec, covers }) => endedSec <= pass.startedSec && coversAll(pass.covers, covers),
    ),
  };
}

/** A build that really ran, and passed or failed. It may have been retired. */
export interface PastResult extends Pick<Build, 'batches' | 'covers' | 'startedSec'> {
  passed: boolean;
}

/**
 * Returns the failures of the bare target that may share their cause with `failure`. Those are the ones that began before
 * the pass that would confirm it, unless CI was seen to work again before `failure` began.
 */
export function outagesAround(
  failure: Pick<Build, 'covers' | 'startedSec'>,
  pass: Pick<Build, 'startedSec'>,
  history: readonly PastResult[],
): PastResult[] {
  const hadEnded = (outage: PastResult): boolean =>
    history.some(
      ({ passed, startedSec, covers }) =>
        passed &&
        startedSec > outage.startedSec &&
        startedSec <= failure.startedSec &&
        (coversAll(covers, outage.covers) || coversAll(covers, failure.covers)),
    );
  return history.filter(
    (result) => isBare(result) && !result.passed && result.startedSec <= pass.startedSec && !hadEnded(result),
  );
}
