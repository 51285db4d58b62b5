import { isTransient, messageOf } from '@landq/faults';
import type { Logger } from 'pino';

export type Stop = () => Promise<void>;

const TICK_MS = 500;

/** Waking up is most of what an idle process costs, so the longer timers all fire on the same ticks. */
function delayFor(intervalMs: number): number {
  if (intervalMs < TICK_MS) return intervalMs;
  const now = performance.now();
  return Math.round((now + intervalMs) / TICK_MS) * TICK_MS - now;
}

/**
 * Runs `work` now and then about `intervalMs` after each run ends, even if it throws. The timer is in this process,
 * because one kept in Redis would be lost if Redis were emptied.
 */
export function every(intervalMs: number, name: string, log: Logger, work: () => Promise<unknown>): Stop {
  let stopped = false;
  let timer: NodeJS.Timeout | undefined;
  let lastFault: string | undefined;

  async function run(): Promise<void> {
    try {
      await work();
      lastFault = undefined;
    } catch (error) {
      // An outage is logged once, not on every tick.
      const fault = messageOf(error);
      if (fault !== lastFault) log.warn(isTransient(error) ? { fault } : { err: error }, `${name} failed`);
      lastFault = fault;
    }
    if (!stopped) timer = setTimeout(() => void (running = run()), delayFor(intervalMs));
  }

  let running = run();
  return () => {
    stopped = true;
    clearTimeout(timer);
    return running;
  };
}
