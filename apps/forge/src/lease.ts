import { randomUUID } from 'node:crypto';
import { setTimeout as delay } from 'node:timers/promises';
import type { ForgeContext } from '@landq/queue';
import { claimForgeLease, releaseForgeLease, renewForgeLease } from '@landq/storage';
import { type Lease, takeLease } from '@landq/worker';
import pLimit from 'p-limit';

const LEASE_MS = 8_000;
const RETRY_MS = 100;

/** Returns a view of `target` that runs `check` before each call of a method. */
function checked<Target extends object>(target: Target, check: () => void): Target {
  // A method must stay the same function, since the query builder is cached by it.
  const methods = new Map<PropertyKey, unknown>();
  return new Proxy(target, {
    get(_, key) {
      const member: unknown = Reflect.get(target, key);
      if (typeof member !== 'function') return member;
      if (!methods.has(key))
        methods.set(key, (...args: unknown[]): unknown => {
          check();
          return member.apply(target, args);
        });
      return methods.get(key);
    },
  });
}

/** Takes a queue's rounds one at a time, each under a lease of its own. */
class Rounds {
  private readonly oneAtATime = pLimit(1);
  private lease?: Lease;
  /** Once the lease is lost it refuses every call, so the round ends as if its worker had crashed. */
  private readonly leased: ForgeContext;

  constructor(private readonly queueContext: ForgeContext) {
    const check = (): void => this.lease?.requireHeld();
    this.leased = {
      ...queueContext,
      db: checked(queueContext.db, check),
      remote: checked(queueContext.remote, check),
      forge: async () => checked(await queueContext.forge(), check),
    };
  }

  run<T>(work: (leased: ForgeContext) => Promise<T>): Promise<T> {
    const { db, queue } = this.queueContext;
    const owner = randomUUID();
    const terms = {
      lengthMs: LEASE_MS,
      claim: () => claimForgeLease(db, queue, owner, LEASE_MS),
      renew: () => renewForgeLease(db, queue, owner, LEASE_MS),
    };
    return this.oneAtATime(async () => {
      while (!(this.lease = await takeLease(terms))) await delay(RETRY_MS);
      try {
        return await work(this.leased);
      } finally {
        this.lease.release();
        await releaseForgeLease(db, queue, owner);
      }
    });
  }
}

declare module '@landq/worker' {
  interface QueueMemory {
    forgeRounds?: Rounds;
  }
}

/** One replica at a time talks to a queue's forge, so that commands keep their order and no comment is made twice. */
export function withForgeLease<T>(
  queueContext: ForgeContext,
  work: (leased: ForgeContext) => Promise<T>,
): Promise<T> {
  queueContext.memory.forgeRounds ??= new Rounds(queueContext);
  return queueContext.memory.forgeRounds.run(work);
}
