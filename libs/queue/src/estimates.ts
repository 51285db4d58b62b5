import type { Sql } from '@landq/database';
import { estimate, EVERY_SCOPE, learn, type ScopeHistory, type Scopes } from '@landq/planner';
import { type LockedQueue, scopeHistory } from '@landq/storage';

/** The queue as a whole has its history under `*`. */
const withQueueWide = (scopes: Scopes): string[] => [...new Set([...scopes, EVERY_SCOPE])];

const historyOf = (sql: Sql, queue: string, scopes: Scopes): Promise<ScopeHistory[]> =>
  scopeHistory.select(sql, 'WHERE queue = ? AND scope IN (?)', [queue, withQueueWide(scopes)]);

export async function estimateFor(
  sql: Sql,
  queue: string,
  scopes: Scopes,
): Promise<ReturnType<typeof estimate>> {
  return estimate(await historyOf(sql, queue, scopes), scopes);
}

export async function learnFrom(
  { tx, queue }: LockedQueue,
  scopes: Scopes,
  seen: { buildSec?: number; passed?: boolean },
): Promise<void> {
  const before = new Map((await historyOf(tx, queue, scopes)).map((row) => [row.scope, row]));
  const rows = withQueueWide(scopes).map((scope) => {
    const { meanSec, timed, passRate, judged } = learn(before.get(scope), scope, seen);
    return [queue, scope, meanSec, timed, passRate, judged];
  });
  await tx.run('REPLACE INTO scope_history (queue, scope, mean_sec, timed, pass_rate, judged) VALUES ?', [
    rows,
  ]);
}
