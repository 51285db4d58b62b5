import type { Sql } from '@landq/database';
import { query } from '../query';
import type { EndPosition } from './requests';

/** The search index. Each term's requests are in the order in which they ended, so a page reads only its own. */
export interface RequestTerm {
  queue: string;
  term: string;
  endedAt: number;
  request: number;
}

declare module '../query' {
  interface Tables {
    requestTerms: RequestTerm;
  }
}

export const MAX_TERM_LENGTH = 100;

const select = (db: Sql, queue: string) => query(db).selectFrom('requestTerms').where('queue', '=', queue);

/** A migration that was cut short indexes the same requests again, so a row that exists is no error. */
export async function insertRequestTerms(db: Sql, terms: RequestTerm[]): Promise<void> {
  await query(db).insertInto('requestTerms').ignore().values(terms).execute();
}

/** `prefix` must hold only letters and digits. Each term takes one lookup, however many requests have it. */
export async function listTermsStartingWith(
  db: Sql,
  queue: string,
  prefix: string,
  limit: number,
): Promise<string[]> {
  const terms: string[] = [];
  while (terms.length < limit) {
    const next = await select(db, queue)
      .select('term')
      .where('term', 'like', `${prefix}%`)
      .where('term', '>', terms.at(-1) ?? '')
      .orderBy('term')
      .limit(1)
      .executeTakeFirst();
    if (!next) break;
    terms.push(next.term);
  }
  return terms;
}

const selectLatest = (db: Sql, queue: string, before: EndPosition, limit: number) =>
  select(db, queue)
    .select(['endedAt', 'request as n'])
    .where('endedAt', '<=', before.endedAt)
    .where((eb) => eb('endedAt', '<', before.endedAt).or('request', '<', before.n))
    .orderBy('endedAt', 'desc')
    .orderBy('request', 'desc')
    .limit(limit);

/** The requests with this term that ended before `before`, latest first. */
export const listRequestsWithTerm = (
  db: Sql,
  queue: string,
  term: string,
  before: EndPosition,
  limit: number,
): Promise<EndPosition[]> => selectLatest(db, queue, before, limit).where('term', '=', term).execute();

/** Likewise for every term with this start, which must hold no wildcard. It reads all of their rows. */
export const listRequestsWithPrefix = (
  db: Sql,
  queue: string,
  prefix: string,
  before: EndPosition,
  limit: number,
): Promise<EndPosition[]> =>
  selectLatest(db, queue, before, limit).distinct().where('term', 'like', `${prefix}%`).execute();

/** The numbers of the requests that have one of these terms and await their owner. */
export async function findAwaitingOwnerByTerms(db: Sql, queue: string, terms: string[]): Promise<number[]> {
  if (terms.length === 0) return [];
  const rows = await query(db)
    .selectFrom('requests')
    .select('n')
    .where((eb) => eb.and({ queue, awaitsOwner: true }))
    .where('n', 'in', select(db, queue).select('request').where('term', 'in', terms))
    .execute();
  return rows.map(({ n }) => n);
}
