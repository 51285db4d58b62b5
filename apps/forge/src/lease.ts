import { randomUUID } from 'node:crypto';
import { setTimeout as delay } from 'node:timers/promises';
import { NOW_MS } from '@landq/database';
import type { Repository } from '@landq/worker';
import pLimit, { type Limit } from 'p-limit';

const LEASE_MS = 6_000;
const RENEW_MS = 1_000;
const RETRY_MS = 100;

const turns = new WeakMap<Repository, Limit>();

/** One replica at a time talks to a queue's forge, so that commands keep their order and no comment is made twice. */
export function holdingLease<T>(repository: Repository, work: () => Promise<T>): Promise<T> {
  const { db, queue } = repository;
  const owner = randomUUID();
  async function claim(): Promise<boolean> {
    const { affectedRows } = await db.run(
      `UPDATE forge_states SET owner = ?, lease_until = ${NOW_MS} + ? WHERE queue = ? AND (owner = ? OR lease_until < ${NOW_MS})`,
      [owner, LEASE_MS, queue, owner],
    );
    return affectedRows > 0;
  }

  const inTurn = turns.get(repository) ?? pLimit(1);
  turns.set(repository, inTurn);
  return inTurn(async () => {
    while (!(await claim())) await delay(RETRY_MS);
    let renewal: Promise<unknown> | undefined;
    const renewing = setInterval(() => void (renewal = claim().catch(() => undefined)), RENEW_MS);
    try {
      return await work();
    } finally {
      clearInterval(renewing);
      await renewal;
      await db.run('UPDATE forge_states SET lease_until = 0 WHERE queue = ? AND owner = ?', [queue, owner]);
    }
  });
}
