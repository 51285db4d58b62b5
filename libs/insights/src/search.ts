import { FinalStatus, IN_FLIGHT_STATUSES, isFinal, UserError } from '@landq/contracts';
import type { Sql } from '@landq/database';
import {
  type EndPosition,
  findRequest,
  findRequests,
  hasEnded,
  listLatestEnded,
  listRequests,
  listRequestsWithPrefix,
  listRequestsWithTerm,
  listTermsStartingWith,
  type PageRange,
  type RequestRow,
  statusTerm,
} from '@landq/storage';
import { type Condition, meets, readingsOf, type Search } from './conditions';

/** Reads the next candidates among the ended requests, latest first. */
type Source = (before: EndPosition) => Promise<EndPosition[]>;

const MAX_TERMS_MERGED = 50;
const LATEST: EndPosition = { endedAt: Number.MAX_SAFE_INTEGER, n: 0 };
/** A cursor is a request's number, plus this if the request was in flight when it was listed. */
const IN_FLIGHT_CURSOR = 1e12;

export const cursorOf = (request: RequestRow): number =>
  request.n + (hasEnded(request) ? 0 : IN_FLIGHT_CURSOR);

const latestFirst = (a: EndPosition, b: EndPosition): number => b.endedAt - a.endedAt || b.n - a.n;

/** Returns nothing for a condition that the index would not narrow down. */
async function indexSource(
  db: Sql,
  queue: string,
  condition: Condition,
  limit: number,
): Promise<Source | undefined> {
  if ('needsOwner' in condition)
    return (before) => listLatestEnded(db, queue, before, limit, 'awaiting their owner');
  // Many numbers and commits share a start, and few requests have any one of them.
  if ('prefix' in condition && !/^\p{L}/u.test(condition.prefix))
    return (before) => listRequestsWithPrefix(db, queue, condition.prefix, before, limit);
  const terms =
    'prefix' in condition
      ? await listTermsStartingWith(db, queue, condition.prefix, MAX_TERMS_MERGED + 1)
      : condition.terms;
  if (
    terms.length > MAX_TERMS_MERGED ||
    FinalStatus.options.every((status) => terms.includes(statusTerm(status)))
  )
    return undefined;
  return async (before) => {
    const found = new Map<number, EndPosition>();
    for (const term of terms)
      for (const position of await listRequestsWithTerm(db, queue, term, before, limit))
        found.set(position.n, position);
    return [...found.values()].sort(latestFirst).slice(0, limit);
  };
}

/** Each source holds every match, so the next candidates are taken from the one that reaches furthest back. */
async function nextCandidates(sources: Source[], before: EndPosition, limit: number): Promise<EndPosition[]> {
  let best: EndPosition[] = [];
  for (const source of sources) {
    const page = await source(before);
    if (page.length < limit) return page;
    if (best.length === 0 || latestFirst(page.at(-1) ?? LATEST, best.at(-1) ?? LATEST) > 0) best = page;
  }
  return best;
}

async function searchEnded(
  db: Sql,
  queue: string,
  conditions: Condition[],
  from: EndPosition,
  limit: number,
): Promise<RequestRow[]> {
  const sources: Source[] = [];
  for (const condition of conditions) {
    const source = await indexSource(db, queue, condition, limit);
    if (source) sources.push(source);
  }
  if (sources.length === 0) sources.push((before) => listLatestEnded(db, queue, before, limit));

  const matches: RequestRow[] = [];
  for (let before: EndPosition | undefined = from; before && matches.length < limit;) {
    const candidates: EndPosition[] = await nextCandidates(sources, before, limit);
    const requests = await findRequests(
      db,
      queue,
      candidates.map(({ n }) => n),
    );
    matches.push(
      ...requests
        .filter(hasEnded)
        .filter((request) => meets(request, conditions))
        .sort(latestFirst),
    );
    before = candidates[limit - 1];
  }
  return matches;
}

async function searchInFlight(
  db: Sql,
  queue: string,
  conditions: Condition[],
  from: number,
  limit: number,
): Promise<RequestRow[]> {
  const matches: RequestRow[] = [];
  for (let before: number | undefined = from; before && matches.length < limit;) {
    const requests: RequestRow[] = await listRequests(db, queue, [...IN_FLIGHT_STATUSES], { before, limit });
    matches.push(...requests.filter((request) => meets(request, conditions)));
    before = requests[limit - 1]?.n;
  }
  return matches;
}

async function listMatches(
  db: Sql,
  queue: string,
  search: Search,
  conditions: Condition[],
  { before, limit }: PageRange,
): Promise<RequestRow[]> {
  const wants = (ended: boolean): boolean =>
    search.status.length === 0 || search.status.some((status) => isFinal(status) === ended);
  const startsInFlight = before >= IN_FLIGHT_CURSOR;
  const last = startsInFlight ? undefined : await findRequest(db, queue, before);
  if (!startsInFlight && !(last && hasEnded(last)))
    throw new UserError('invalid', 'cursor: is not the nextCursor of this list');

  const inFlight =
    startsInFlight && wants(false)
      ? await searchInFlight(db, queue, conditions, before - IN_FLIGHT_CURSOR, limit)
      : [];
  const from = last && hasEnded(last) ? last : LATEST;
  const ended =
    inFlight.length < limit && wants(true) ? await searchEnded(db, queue, conditions, from, limit) : [];
  // A request that ends between the two reads is in both.
  return [...inFlight.filter(({ n }) => !ended.some((other) => other.n === n)), ...ended].slice(0, limit);
}

/** Lists the matches that are in flight, newest first, and then the ended ones, latest first. */
export async function searchRequests(
  db: Sql,
  queue: string,
  search: Search,
  range: PageRange,
): Promise<RequestRow[]> {
  const first = { before: Number.MAX_SAFE_INTEGER, limit: range.limit };
  const readings = readingsOf(queue, search);
  for (const conditions of readings) {
    const page = await listMatches(db, queue, search, conditions, range);
    if (page.length > 0 || conditions === readings.at(-1)) return page;
    // A later page keeps to the reading that the first page took.
    if (range.before !== first.before && (await listMatches(db, queue, search, conditions, first)).length > 0)
      break;
  }
  return [];
}
