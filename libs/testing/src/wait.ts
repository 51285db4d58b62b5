import { setTimeout as delay } from 'node:timers/promises';

/** Asking often would take the processor from the very work that is waited for. */
const MAX_POLL_MS = 100;
/** A ceiling for a hang, never an expectation of speed. */
const GIVE_UP_MS = 60_000;

/** Waits until `probe` gives something truthy, and answers that. A probe that throws has not got there yet. */
export async function waitFor<T>(
  what: string,
  probe: () => T | Promise<T>,
  giveUpMs = GIVE_UP_MS,
): Promise<Exclude<NonNullable<T>, false>> {
  const deadline = Date.now() + giveUpMs;
  let cause: unknown;
  for (let tries = 1; ; await delay(Math.min(MAX_POLL_MS, 20 * tries++))) {
    try {
      const value = await probe();
      if (value) return value as Exclude<NonNullable<T>, false>;
    } catch (error) {
      cause = error;
    }
    if (Date.now() > deadline) throw new Error(`Gave up waiting for ${what}`, { cause });
  }
}
