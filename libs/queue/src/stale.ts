import { type Ending, rejection } from '@landq/contracts';
import type { PinnedChange } from '@landq/storage';

export const fullRefsOf = (changes: PinnedChange[]): string[] =>
  changes.flatMap(({ fullRef }) => fullRef ?? []);

export const movedTo = ({ ref, sha }: PinnedChange, now: string): Ending =>
  rejection('stale', `${ref} moved from ${sha} to ${now} after it was submitted.`);

export const vanished = ({ ref, sha }: Pick<PinnedChange, 'ref' | 'sha'>): Ending =>
  rejection('stale', `${ref === sha ? sha : `${ref} (${sha})`} is no longer on the remote.`);

/** The ending for a request if one of its refs has moved or vanished since it was pinned. */
export function staleness(changes: PinnedChange[], refs: Map<string, string>): Ending | undefined {
  const change = changes.find(({ fullRef, sha }) => fullRef !== null && refs.get(fullRef) !== sha);
  if (!change?.fullRef) return undefined;
  const now = refs.get(change.fullRef);
  return now ? movedTo(change, now) : vanished(change);
}
