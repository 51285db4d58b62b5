import { createHash } from 'node:crypto';
import pLimit from 'p-limit';
import type { Sql } from './sql';

const KEEP_ALIVE_MS = 1_000;
/** A session may take its own lock twice, so it first asks whether anyone has it. */
const TAKE = 'IF(IS_FREE_LOCK(?), GET_LOCK(?, 0), 0)';

export interface NamedLock {
  /** It does not throw. A lock that cannot be released has gone with its connection. */
  release(): Promise<void>;
}

/** Takes a lock, or returns nothing if it is held, by this process or another. */
export type TryLock = (name: string) => Promise<NamedLock | undefined>;

/** The subject is hashed because a lock's name is at most 64 characters. MySQL 9 has no SHA1() to do it. */
export const lockNameOf = (prefix: string, subject: string): string =>
  `${prefix}-${createHash('sha1').update(subject).digest('hex')}`;

/** Holds all of a process's locks in one session. It sends one statement at a time, so that a pool opens no other. */
export function namedLocks(database: string, session: Sql): TryLock {
  const oneAtATime = pLimit(1);
  const take = (lock: string): Promise<boolean> =>
    oneAtATime(
      async () =>
        (await session.rows<{ taken: number }>(`SELECT ${TAKE} AS taken`, [lock, lock]))[0]?.taken === 1,
    );

  const held = new Set<{ lock: string }>();
  let keepAlive: NodeJS.Timeout | undefined;
  let renewal: Promise<unknown> | undefined;

  /** One statement keeps the session open, and takes the locks again if the connection was lost. */
  function renew(): void {
    const takeAgain = async (): Promise<unknown> => {
      const locks = [...held].flatMap(({ lock }) => [lock, lock]);
      return held.size > 0 && session.run(`DO ${[...held].map(() => TAKE).join(', ')}`, locks);
    };
    renewal ??= oneAtATime(takeAgain)
      .catch(() => undefined)
      .finally(() => (renewal = undefined));
  }

  return async (name) => {
    // All of a server's databases share its locks.
    const holding = { lock: lockNameOf('landq', `${database}/${name}`) };
    if (!(await take(holding.lock))) return undefined;
    if (held.add(holding).size === 1) keepAlive = setInterval(renew, KEEP_ALIVE_MS).unref();
    return {
      async release() {
        held.delete(holding);
        if (held.size === 0) clearInterval(keepAlive);
        await oneAtATime(() => session.run('DO RELEASE_LOCK(?)', [holding.lock])).catch(() => undefined);
      },
    };
  };
}
