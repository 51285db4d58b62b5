import { setTimeout as sleep } from 'node:timers/promises';

/** Polls until the condition is true. Returns false if that takes longer than `ms`. */
export async function waitUntil(
  condition: () => boolean | Promise<boolean>,
  ms: number,
  pollMs = 15,
): Promise<boolean> {
  const deadline = Date.now() + ms;
  while (!(await condition())) {
    if (Date.now() > deadline) return false;
    await sleep(pollMs);
  }
  return true;
}
