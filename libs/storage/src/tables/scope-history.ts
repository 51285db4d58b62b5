import type { Sql } from '@landq/database';
import type { ScopeHistory } from '@landq/planner';
import { query } from '../query';

declare module '../query' {
  interface Tables {
    /** How often each scope's changes pass. */
    scopeHistory: ScopeHistory & { queue: string };
  }
}

export const findScopeHistory = (db: Sql, queue: string, scopes: string[]): Promise<ScopeHistory[]> =>
  query(db)
    .selectFrom('scopeHistory')
    .select(['scope', 'passRate', 'judged'])
    .where('queue', '=', queue)
    .where('scope', 'in', scopes)
    .execute();

export async function storeScopeHistory(db: Sql, queue: string, history: ScopeHistory[]): Promise<void> {
  await query(db)
    .replaceInto('scopeHistory')
    .values(history.map((row) => ({ ...row, queue })))
    .execute();
}
