import { landingFinished, type LandingResult } from '@landq/contracts';
import { publish } from '@landq/platform-publish';
import type { Line } from './line';
import { type LandingRow, landings } from './tables';

export async function openLanding({ tx, queue, state }: Line): Promise<LandingRow | undefined> {
  return state.openLanding === null ? undefined : landings.get(tx, queue, state.openLanding);
}

/** Stores how a landing went, and hands it to `merge-signal`. */
export async function finishLanding(line: Line, landing: LandingRow, result: LandingResult): Promise<void> {
  await landings.update(line.tx, landing, { state: 'finished', result, landed: result.kind === 'landed' });
  await publish(line.tx, landingFinished, { queue: line.queue, landing: landing.n });
}

/** Hands the open landing back, unless its push has begun. */
export async function callOffLanding(line: Line, message: string): Promise<void> {
  const landing = await openLanding(line);
  if (landing?.state === 'dispatched') await finishLanding(line, landing, { kind: 'returned', message });
}
