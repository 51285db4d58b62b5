import { type Document, isScalar, type Scalar, visit } from 'yaml';

/** Enough for a thousand queues with a few dozen jobs each. */
export const MAX_VALUES = 200_000;

/** Returns the first key that its mapping already has. The library's own check takes quadratic time. */
export function repeatedKeyIn(document: Document): Scalar | undefined {
  let repeated: Scalar | undefined;
  visit(document, {
    Map(_, { items }) {
      const seen = new Set<unknown>();
      const keys = items.map(({ key }) => key).filter(isScalar);
      repeated = keys.find(({ value }) => seen.size === seen.add(value).size);
      return repeated ? visit.BREAK : undefined;
    },
  });
  return repeated;
}

/** Whether the content has more than `MAX_VALUES`, with an anchor counted each time that it is used. */
export function isTooLarge(content: unknown): boolean {
  const left = [content];
  for (let count = 0; left.length > 0; count++) {
    if (count + left.length > MAX_VALUES) return true;
    const value = left.pop();
    if (typeof value === 'object' && value !== null)
      for (const inner of Object.values(value)) left.push(inner);
  }
  return false;
}
