import { type Clone, commitsBetween, writeCommit } from '@landq/git';
import type { Mask } from '@landq/processes';

/** Masks every key and text in a JSON value. */
export function maskJson<Value>(mask: Mask, value: Value): Value {
  if (typeof value === 'string') return mask.text(value) as Value;
  if (Array.isArray(value)) return value.map((item: unknown) => maskJson(mask, item)) as Value;
  if (typeof value !== 'object' || value === null) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => [mask.text(key), maskJson(mask, item)]),
  ) as Value;
}

/**
 * Returns `head`, or a copy of it in which no message since `tip` holds a secret. A message becomes a pull request's
 * title and a part of the target's history.
 */
export async function maskCommitMessages(
  mask: Mask,
  clone: Clone,
  tip: string,
  head: string,
): Promise<string> {
  const copies = new Map<string, string>();
  for (const { sha, parents, message, author, committer } of await commitsBetween(clone, [tip], [head])) {
    const masked = mask.text(message);
    if (masked === message && !parents.some((parent) => copies.has(parent))) continue;
    const copy = await writeCommit(clone, {
      tree: await clone.treeOf(sha),
      parents: parents.map((parent) => copies.get(parent) ?? parent),
      message: masked,
      author,
      committer,
    });
    copies.set(sha, copy);
  }
  return copies.get(head) ?? head;
}
