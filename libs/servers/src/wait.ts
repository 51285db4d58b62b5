import { setTimeout as sleep } from 'node:timers/promises';

/** Polls until the condition is true. Returns false if that takes longer than `ms`. */
export async function waitUntil(condition: () => boolean | Promise<boolean>, ms: number): Promise<boolean> {
  const deadline = Date.now() + ms;
  while (!(await condition())) {
    if (Date.now() > deadline) return false;
    await sleep(15);
  }
  return true;
}
