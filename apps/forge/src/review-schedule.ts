import type { Readiness } from '@landq/forges';
import type { ForgeContext } from '@landq/queue';
import type { RequestRow } from '@landq/storage';

/**
 * A held request is judged again after this long for each other one that is held, so that the calls of all together
 * keep a steady pace. Reading checks is free while they stay the same, but asking for a verdict always counts.
 */
const PACE_MS = { checks: 500, person: 5_000, rule: 500 };

declare module '@landq/worker' {
  interface QueueMemory {
    judgedRequests?: Map<number, { version: string; dueAt: number }>;
  }
}

/** `version` is any text that changes when one of a request's pull requests does. */
interface Schedule {
  isDue(request: RequestRow, version: string): boolean;
  noteJudged(request: RequestRow, version: string, state: Readiness): void;
}

/** A check that ends or a conversation that is resolved does not change a pull request, so time must do as well. */
export function scheduleOf({ memory }: ForgeContext, held: RequestRow[]): Schedule {
  const earlier = [...(memory.judgedRequests ?? [])];
  const judged = new Map(earlier.filter(([number]) => held.some(({ n }) => n === number)));
  memory.judgedRequests = judged;
  return {
    isDue({ n }, version) {
      const last = judged.get(n);
      return last?.version !== version || Date.now() >= last.dueAt;
    },
    noteJudged({ n }, version, state) {
      const paceMs = state.kind === 'waiting' ? PACE_MS[state.for] : 0;
      judged.set(n, { version, dueAt: Date.now() + paceMs * (held.length - 1) });
    },
  };
}
