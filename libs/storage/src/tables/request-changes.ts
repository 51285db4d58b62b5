import { forceIndex, type Sql } from '@landq/database';
import { sql } from 'kysely';
import { hashOf } from '../hash';
import { query } from '../query';
import type { PinnedChange, RequestRow } from './requests';

/** An index of requests by the SHAs and refs of their changes. */
interface RequestChange {
  queue: string;
  request: number;
  position: number;
  sha: string;
  refHash: string | null;
}

declare module '../query' {
  interface Tables {
    requestChanges: RequestChange;
  }
}

export async function insertRequestChanges(
  db: Sql,
  requests: Pick<RequestRow, 'queue' | 'n' | 'changes'>[],
): Promise<void> {
  const rows = requests.flatMap(({ queue, n, changes }) =>
    changes.map(({ sha, fullRef }, position) => ({
      queue,
      request: n,
      position,
      sha,
      refHash: fullRef && hashOf(fullRef),
    })),
  );
  await query(db).insertInto('requestChanges').values(rows).execute();
}

/** Finds which requests were submitted with any of these commits as a change. */
export const findChangesBySha = (
  db: Sql,
  queue: string,
  shas: string[],
): Promise<Pick<RequestChange, 'request' | 'sha'>[]> =>
  query(db)
    .selectFrom(forceIndex('requestChanges', 'by_sha'))
    .select(['request', 'sha'])
    .where('queue', '=', queue)
    .where('sha', 'in', shas)
    .execute();

/** Selects the numbers of the requests that have a change with one of these values. */
const selectRequestsWith = (db: Sql, queue: string, column: 'sha' | 'refHash', values: string[]) =>
  query(db)
    .selectFrom(forceIndex('requestChanges', column === 'sha' ? 'by_sha' : 'by_ref'))
    // Left to itself, MySQL may start from `requests` and read all of the queue's.
    .modifyFront(sql`STRAIGHT_JOIN`)
    .innerJoin('requests', (join) =>
      join
        .onRef('requests.queue', '=', 'requestChanges.queue')
        .onRef('requests.n', '=', 'requestChanges.request'),
    )
    .select('requests.n')
    .where('requestChanges.queue', '=', queue)
    .where(column, 'in', values);

/** The numbers of the requests that have a change on one of these refs and no ending yet. */
export async function findOpenRequestsOnRefs(db: Sql, queue: string, fullRefs: string[]): Promise<number[]> {
  if (fullRefs.length === 0) return [];
  const rows = await selectRequestsWith(db, queue, 'refHash', fullRefs.map(hashOf))
    .where('ending', 'is', null)
    .execute();
  return rows.map(({ n }) => n);
}

/** The numbers of the latest requests that had a change on this ref, newest first. */
export async function listLatestRequestsOnRef(db: Sql, queue: string, fullRef: string): Promise<number[]> {
  const rows = await query(db)
    .selectFrom(forceIndex('requestChanges', 'by_ref'))
    .select('request')
    .where((eb) => eb.and({ queue, refHash: hashOf(fullRef) }))
    .orderBy('request', 'desc')
    .limit(20)
    .execute();
  return rows.map(({ request }) => request);
}

/** The numbers of the requests that have one of these changes: the same commit, or any commit of the same ref. */
export async function findRequestsWithChanges(
  db: Sql,
  queue: string,
  changes: Pick<PinnedChange, 'sha' | 'fullRef'>[],
  among: 'all' | 'awaiting their owner' = 'all',
): Promise<number[]> {
  const having = (column: 'sha' | 'refHash', values: string[]) =>
    selectRequestsWith(db, queue, column, values).$if(among !== 'all', (rows) =>
      rows.where('awaitsOwner', '=', true),
    );
  const refHashes = changes.flatMap(({ fullRef }) => (fullRef ? hashOf(fullRef) : []));
  const bySha = having(
    'sha',
    changes.map(({ sha }) => sha),
  );
  const all = refHashes.length > 0 ? bySha.union(having('refHash', refHashes)) : bySha;
  return (await all.execute()).map(({ n }) => n);
}
