import { createHash } from 'node:crypto';
import pLimit from 'p-limit';
import type { Sql } from './sql';

const KEEP_ALIVE_MS = 1_000;
/** A session may take its own lock twice, so it first asks whether anyone has it. */
const TAKE = 'SELECT IF(IS_FREE_LOCK(?), GET_LOCK(?, 0), 0) AS taken';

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
    oneAtATime(async () => (await session.rows<{ taken: number }>(TAKE, [lock, lock]))[0]?.taken === 1);

  return async (name) => {
    // All of a server's databases share its locks.
    const lock = lockNameOf('landq', `${database}/${name}`);
    if (!(await take(lock))) return undefined;

    let renewal: Promise<unknown> | undefined;
    // This keeps the session open, and takes the lock again if the connection was lost.
    const keepAlive = setInterval(() => {
      renewal ??= take(lock)
        .catch(() => undefined)
        .finally(() => (renewal = undefined));
    }, KEEP_ALIVE_MS).unref();
    return {
      async release() {
        clearInterval(keepAlive);
        await oneAtATime(() => session.run('DO RELEASE_LOCK(?)', [lock])).catch(() => undefined);
      },
    };
  };
}
