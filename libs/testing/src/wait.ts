import { setTimeout as delay } from 'node:timers/promises';

/** Polling more often would take CPU time from the work that the test waits for. */
const MAX_POLL_MS = 200;
/** This limit only ends a wait that hangs. It says nothing about speed. */
const GIVE_UP_MS = 120_000;

/** Waits until `probe` gives something truthy, and returns that. If it throws, it is tried again. */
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
