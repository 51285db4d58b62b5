import { type RequestStatus, UserError } from '@landq/contracts';
import { needsOwner } from '@landq/queue';
import {
  commitTerm,
  idTerm,
  personTerm,
  pullTerm,
  type RequestRow,
  splitOffIds,
  statusTerm,
  termsOfRequest,
  wordsIn,
} from '@landq/storage';

export interface Search {
  status: RequestStatus[];
  author?: string;
  search?: string;
  needs?: 'owner';
}

/** A request must have one of `terms`, have a term that starts with `prefix`, or need its owner. */
export type Condition = { terms: string[] } | { prefix: string } | { needsOwner: true };

const SHORTEST_PREFIX = 3;
const MAX_WORDS = 20;

const isMatchedWhole = (word: string): boolean => word.length < SHORTEST_PREFIX || /^\p{N}/u.test(word);

function readingsOfText(queue: string, text: string): Condition[][] {
  if (text === '') return [[]];
  const [, pull] = /^(?:#|https?:\/\/\S+\/pulls?\/)(\d+)(?:[/?#]\S*)?$/.exec(text) ?? [];
  if (pull) return [[{ terms: [pullTerm(pull)] }]];

  const { idTerms, rest } = splitOffIds(queue, text);
  const words = [...new Set(wordsIn(rest))];
  if (words.length + idTerms.length > MAX_WORDS)
    throw new UserError('invalid', `search: is over the limit of ${MAX_WORDS} words`);
  // Text such as "%" has no words. It must find nothing, and not everything.
  if (words.length + idTerms.length === 0) return [];

  const ids = idTerms.map((term) => ({ terms: [term] }));
  const whole = /^\d{1,15}$/.test(text)
    ? [{ terms: [text, idTerm(Number(text))] }]
    : [...ids, ...words.map((word) => (isMatchedWhole(word) ? { terms: [word] } : { prefix: word }))];
  return [
    ...(/^[0-9a-f]{7,40}$/i.test(text) ? [[{ prefix: commitTerm(text) }]] : []),
    whole,
    ...(words.some(isMatchedWhole) ? [[...ids, ...words.map((prefix) => ({ prefix }))]] : []),
  ];
}

/**
 * The ways to read a search, of which the first that finds anything counts. So `fix-17` finds `fix-170` only if there is
 * no `fix-17`.
 */
export function readingsOf(queue: string, { status, author, search = '', needs }: Search): Condition[][] {
  const filters: Condition[] = [];
  if (author?.trim()) filters.push({ terms: [personTerm(author)] });
  if (status.length > 0) filters.push({ terms: status.map(statusTerm) });
  if (needs) filters.push({ needsOwner: true });
  return readingsOfText(queue, search.trim()).map((conditions) => [...conditions, ...filters]);
}

export function meets(request: RequestRow, conditions: Condition[]): boolean {
  const own = termsOfRequest(request);
  return conditions.every((condition) => {
    if ('needsOwner' in condition) return needsOwner(request);
    return own.some((term) =>
      'prefix' in condition ? term.startsWith(condition.prefix) : condition.terms.includes(term),
    );
  });
}
