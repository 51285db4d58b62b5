import { randomUUID } from 'node:crypto';
import { setTimeout as delay } from 'node:timers/promises';
import { claimForgeLease, releaseForgeLease } from '@landq/storage';
import type { Repository } from '@landq/worker';
import pLimit, { type Limit } from 'p-limit';

const LEASE_MS = 6_000;
const RENEW_MS = 1_000;
const RETRY_MS = 100;

const limiters = new WeakMap<Repository, Limit>();

/** One replica at a time talks to a queue's forge, so that commands keep their order and no comment is made twice. */
export function withForgeLease<T>(repository: Repository, work: () => Promise<T>): Promise<T> {
  const { db, queue } = repository;
  const owner = randomUUID();
  const claim = (): Promise<boolean> => claimForgeLease(db, queue, owner, LEASE_MS);

  const oneAtATime = limiters.get(repository) ?? pLimit(1);
  limiters.set(repository, oneAtATime);
  return oneAtATime(async () => {
    while (!(await claim())) await delay(RETRY_MS);
    let renewal: Promise<unknown> | undefined;
    const renewing = setInterval(() => void (renewal = claim().catch(() => undefined)), RENEW_MS);
    try {
      return await work();
    } finally {
      clearInterval(renewing);
      await renewal;
      await releaseForgeLease(db, queue, owner);
    }
  });
}
