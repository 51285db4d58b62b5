import type { Sql } from '@landq/database';
import { estimate, EVERY_SCOPE, learn, type Scopes } from '@landq/planner';
import { findScopeHistory, type LockedQueue, storeScopeHistory } from '@landq/storage';

/** The history of the queue as a whole is stored under `*`. */
const withQueueWide = (scopes: Scopes): string[] => [...new Set([...scopes, EVERY_SCOPE])];

export async function estimateFor(
  db: Sql,
  queue: string,
  scopes: Scopes,
): Promise<ReturnType<typeof estimate>> {
  return estimate(await findScopeHistory(db, queue, withQueueWide(scopes)), scopes);
}

export async function learnFrom(
  { tx, queue }: LockedQueue,
  scopes: Scopes,
  seen: { buildSec?: number; passed?: boolean },
): Promise<void> {
  const names = withQueueWide(scopes);
  const before = new Map((await findScopeHistory(tx, queue, names)).map((row) => [row.scope, row]));
  await storeScopeHistory(
    tx,
    queue,
    names.map((scope) => learn(before.get(scope), scope, seen)),
  );
}
