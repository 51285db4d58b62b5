import { type RequestStatus, requestId, testLabel } from '@landq/contracts';
import { MAX_TERM_LENGTH, type RequestTerm } from './tables/request-terms';
import type { EndedRequest, RequestRow } from './tables/requests';

type Searchable = Pick<RequestRow, 'queue' | 'n' | 'status' | 'changes' | 'history' | 'authors' | 'agentId'> &
  Partial<Pick<RequestRow, 'scopes' | 'ending' | 'revertOf'>>;

/** A change to a shared package may affect thousands. */
const MAX_SCOPES = 50;
const HUMP = /(?<=\p{Ll})(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll})/gu;

/** Chinese and Japanese are written without spaces, so each of their characters counts as a word. */
const WORD =
  /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]|(?:(?![\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}])[\p{L}\p{M}])+|\p{N}+/gu;

const folded = (text: string): string => text.normalize('NFKC').toLowerCase();
const clipped = (term: string): string => [...term].slice(0, MAX_TERM_LENGTH).join('').trimEnd();

/** `fix/Cart-total2` has the words `fix`, `cart`, `total` and `2`. */
export const wordsIn = (text: string): string[] => (folded(text).match(WORD) ?? []).map(clipped);

/** `UserProfilePage` can also be found from its later parts on, as `profilepage` and `page`. */
const laterPartsIn = (text: string): string[] =>
  [...text.matchAll(HUMP)].flatMap(
    ({ index }) => wordsIn(text.slice(index, index + MAX_TERM_LENGTH))[0] ?? [],
  );

/** Takes the IDs of the queue's requests out of a text, and returns their terms and the rest. */
export function splitOffIds(queue: string, text: string): { idTerms: string[]; rest: string } {
  const id = new RegExp(`(?<![\\w./-])${queue.replaceAll('.', '\\.')}/(\\d{1,15})(?![\\w/-])`, 'gi');
  return { idTerms: [...text.matchAll(id)].map(([, n]) => idTerm(Number(n))), rest: text.replace(id, ' ') };
}

// These terms start with a sign, so that no word is the start of one.
export const personTerm = (name: string): string => clipped(`@${folded(name).trim()}`);
export const statusTerm = (status: RequestStatus): string => `=${status}`;
export const pullTerm = (pull: number | string): string => `#${pull}`;
export const idTerm = (n: number): string => `/${n}`;
export const commitTerm = (sha: string): string => `:${sha.toLowerCase()}`;

/** Everything that a request can be found by. */
export function termsOfRequest(request: Searchable): string[] {
  const { queue, n, status, changes, history, authors, agentId, scopes, ending, revertOf } = request;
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
    ...(scopes ?? []).slice(0, MAX_SCOPES),
    ...(ending?.reason.tests ?? []).slice(0, 1).map(testLabel),
    ...(revertOf ? [`Revert of ${requestId(queue, revertOf)}`] : []),
  ];
  const shas = [...changes.map(({ sha }) => sha), ...(ending?.status === 'landed' ? [ending.landedSha] : [])];
  return [
    ...new Set([
      statusTerm(status),
      idTerm(n),
      ...shas.map(commitTerm),
      ...pulls.map(({ number }) => pullTerm(number)),
      ...people.map(personTerm),
      ...texts.flatMap((text) => [
        ...wordsIn(text),
        ...laterPartsIn(text),
        ...splitOffIds(queue, text).idTerms,
      ]),
    ]),
  ];
}

export const indexRowsOf = (request: Searchable & Pick<EndedRequest, 'endedAt'>): RequestTerm[] =>
  termsOfRequest(request).map((term) => ({
    queue: request.queue,
    term,
    endedAt: request.endedAt,
    request: request.n,
  }));
