import { landingFinished, type LandingResult } from '@landq/contracts';
import { publish } from '@landq/platform-publish';
import { type LandingRow, landings, type LockedQueue } from '@landq/storage';

export async function openLanding({ tx, queue, state }: LockedQueue): Promise<LandingRow | undefined> {
  return state.openLanding === null ? undefined : landings.get(tx, queue, state.openLanding);
}

/** Stores how a landing went, and hands it to `merge-signal`. */
export async function finishLanding(
  locked: LockedQueue,
  landing: LandingRow,
  result: LandingResult,
): Promise<void> {
  await landings.update(locked.tx, landing, { state: 'finished', result, landed: result.kind === 'landed' });
  await publish(locked.tx, landingFinished, { queue: locked.queue, landing: landing.n });
}

/** Hands the open landing back, unless its push has begun. */
export async function callOffLanding(locked: LockedQueue, message: string): Promise<void> {
  const landing = await openLanding(locked);
  if (landing?.state === 'dispatched') await finishLanding(locked, landing, { kind: 'returned', message });
}
