import type { RequestStatus } from '@landq/contracts';
import { MAX_TERM_LENGTH, type RequestTerm } from './tables/request-terms';
import type { EndedRequest, RequestRow } from './tables/requests';

type Searchable = Pick<RequestRow, 'status' | 'changes' | 'history' | 'authors' | 'agentId'>;

/** Chinese and Japanese are written without spaces, so each of their characters counts as a word. */
const WORD =
  /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]|(?:(?![\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}])[\p{L}\p{M}])+|\p{N}+/gu;

const folded = (text: string): string => text.normalize('NFKC').toLowerCase();
const clipped = (term: string): string => [...term].slice(0, MAX_TERM_LENGTH).join('').trimEnd();

/** `fix/Cart-total2` has the words `fix`, `cart`, `total` and `2`. */
export const wordsIn = (text: string): string[] => (folded(text).match(WORD) ?? []).map(clipped);

// These terms start with a sign, so that no word is the start of one.
export const personTerm = (name: string): string => clipped(`@${folded(name).trim()}`);
export const statusTerm = (status: RequestStatus): string => `=${status}`;
export const pullTerm = (pull: number | string): string => `#${pull}`;

/** Everything that a request can be found by. */
export function termsOfRequest({ status, changes, history, authors, agentId }: Searchable): string[] {
  const pulls = changes.flatMap(({ pull }) => pull ?? []);
  const people = [
    history[0]?.actor,
    agentId,
    ...pulls.map(({ author }) => author),
    ...(authors ?? []),
  ].flatMap((name) => name || []);
  const texts = [
    ...changes.map(({ ref }) => ref),
    ...pulls.flatMap(({ number, title, branch }) => [String(number), title, branch]),
    ...people,
  ];
  return [
    ...new Set([
      statusTerm(status),
      ...pulls.map(({ number }) => pullTerm(number)),
      ...people.map(personTerm),
      ...texts.flatMap(wordsIn),
    ]),
  ];
}

export const indexRowsOf = (
  request: Searchable & Pick<EndedRequest, 'queue' | 'n' | 'endedAt'>,
): RequestTerm[] =>
  termsOfRequest(request).map((term) => ({
    queue: request.queue,
    term,
    endedAt: request.endedAt,
    request: request.n,
  }));
