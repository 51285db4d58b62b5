import { createHash } from 'node:crypto';
import type { Clone } from './clone';

export interface Tag {
  /** The full ref. */
  ref: string;
  /** What the ref points at. For an annotated tag, that is an object of its own. */
  id: string;
  commit: string;
}

/** The tags of a remote at one time. `version` changes whenever they do. */
export interface Tags {
  all: Tag[];
  version: string;
}

const PEELED = '^{}';

/** Reads the tags in the output of `git ls-remote`. */
export function tagsIn(listing: string): Tags {
  const lines = listing.split('\n').filter((line) => line.includes('\trefs/tags/'));
  const ids = new Map(lines.map((line) => line.split('\t').reverse() as [ref: string, id: string]));
  const all = [...ids].flatMap(([ref, id]) =>
    ref.endsWith(PEELED) ? [] : { ref, id, commit: ids.get(ref + PEELED) ?? id },
  );
  return { all, version: createHash('sha1').update(lines.join()).digest('hex') };
}

/**
 * Returns the tags on `tip` and its ancestors. `base` is one of those ancestors. What is found for it is remembered, so
 * that only the commits since then are read for the next tip.
 */
export async function tagsReachedBy(
  clone: Clone,
  { all, version }: Tags,
  tip: string,
  base = tip,
): Promise<Tag[]> {
  const tagged = new Set(all.map(({ commit }) => commit));
  const taggedIn = (range: string): Promise<string[]> =>
    clone.remember(`tagged ${version} ${range}`, async () =>
      (await clone.git(['rev-list', range, '--'])).split('\n').filter((commit) => tagged.has(commit)),
    );
  const reached = new Set(tagged.size > 0 ? await taggedIn(base) : []);
  if (reached.size < tagged.size && tip !== base)
    for (const commit of await taggedIn(`${base}..${tip}`)) reached.add(commit);
  return all.filter(({ commit }) => reached.has(commit));
}
