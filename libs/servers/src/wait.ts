import { setTimeout as sleep } from 'node:timers/promises';

/** Whether the condition came true within the time. */
export async function cameTrue(condition: () => boolean | Promise<boolean>, ms: number): Promise<boolean> {
  const deadline = Date.now() + ms;
  while (!(await condition())) {
    if (Date.now() > deadline) return false;
    await sleep(15);
  }
  return true;
}
