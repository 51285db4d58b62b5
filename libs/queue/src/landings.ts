import { type LandingFailure, landingFinished } from '@landq/contracts';
import { publish } from '@landq/platform-publish';
import {
  type DispatchedLanding,
  getLanding,
  type LandingRow,
  type LockedQueue,
  markLandingFailed,
  markLandingLanded,
  type PushingLanding,
} from '@landq/storage';
import { recordPasses } from './holds/passes';

export async function openLanding({ tx, queue, state }: LockedQueue): Promise<LandingRow | undefined> {
  return state.openLanding === null ? undefined : getLanding(tx, queue, state.openLanding);
}

/** Its push is under way or has succeeded, so the target may already hold it. */
export const mayHaveLanded = (landing: LandingRow | undefined): boolean =>
  landing !== undefined && (landing.state === 'pushing' || landing.landed);

/** Records that the push reached the target, and hands the landing to `merge-signal`. */
export async function completeLanding(locked: LockedQueue, landing: PushingLanding): Promise<void> {
  const { tx, queue } = locked;
  await markLandingLanded(tx, landing);
  const added = landing.batches.filter((batch) => {
    const { before, after } = commitsOfBatch(landing, batch);
    return before !== after;
  });
  if (added.length > 0) await recordPasses(locked, added);
  await publish(tx, landingFinished, { queue, landing: landing.n });
}

/** Records why a landing did not reach the target, and hands it to `merge-signal`. */
export async function failLanding(
  { tx, queue }: LockedQueue,
  landing: DispatchedLanding | PushingLanding,
  failure: LandingFailure,
): Promise<void> {
  await markLandingFailed(tx, landing, failure);
  await publish(tx, landingFinished, { queue, landing: landing.n });
}

/** Hands the open landing back, unless its push has begun. */
export async function callOffLanding(locked: LockedQueue, message: string): Promise<void> {
  const landing = await openLanding(locked);
  if (landing?.state === 'dispatched') await failLanding(locked, landing, { kind: 'returned', message });
}

/** The target's commit just before and just after one batch of a push. They are equal if the batch added nothing. */
export function commitsOfBatch(
  { n, batches, oldTip, commits }: Pick<PushingLanding, 'n' | 'batches' | 'oldTip' | 'commits'>,
  batch: number,
): { before: string; after: string } {
  const index = batches.indexOf(batch);
  const after = commits[index];
  if (after === undefined) throw new Error(`landing ${n} has no commit for batch ${batch}`);
  return { before: commits[index - 1] ?? oldTip, after };
}
