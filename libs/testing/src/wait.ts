import { setTimeout as delay } from 'node:timers/promises';

const POLL_MS = 20;
/** A ceiling for a hang, never an expectation of speed. */
const GIVE_UP_MS = 60_000;

/** Waits until `probe` gives something truthy, and answers that. A probe that throws has not got there yet. */
export async function waitFor<T>(
  what: string,
  probe: () => T | Promise<T>,
  giveUpMs = GIVE_UP_MS,
): Promise<Exclude<NonNullable<T>, false>> {
  const deadline = Date.now() + giveUpMs;
  for (let cause: unknown; ; await delay(POLL_MS)) {
    try {
      const value = await probe();
      if (value) return value as Exclude<NonNullable<T>, false>;
    } catch (error) {
      cause = error;
    }
    if (Date.now() > deadline) throw new Error(`Gave up waiting for ${what}`, { cause });
  }
}
