import type { Waited } from '@landq/contracts';

/** A stretch of time that is known to belong to one part of a wait. */
export interface Stretch {
  part: keyof Waited;
  from: number;
  to: number;
  /** For a wait for a change ahead: that change, and a scope that the two share. */
  blocker?: { request: number; scope: string };
}

/**
 * Divides `from..to` among the stretches. Where several overlap, the first in the list wins. A stretch that gets
 * no time is left out of the result.
 */
export function divide(from: number, to: number, stretches: Stretch[]): Map<Stretch, number> {
  const edges = stretches
    .flatMap((stretch) => [stretch.from, stretch.to])
    .filter((at) => at > from && at < to);
  const shares = new Map<Stretch, number>();
  let start = from;
  for (const end of [...new Set([...edges, to])].sort((a, b) => a - b)) {
    const winner = stretches.find((stretch) => stretch.from <= start && end <= stretch.to);
    if (winner && end > start) shares.set(winner, (shares.get(winner) ?? 0) + end - start);
    start = end;
  }
  return shares;
}

export function waitedOf(shares: Map<Stretch, number>): Waited {
  const sec = (wanted: keyof Waited): number =>
    [...shares].reduce((sum, [{ part }, ms]) => (part === wanted ? sum + ms : sum), 0) / 1000;
  return {
    readySec: sec('readySec'),
    slotSec: sec('slotSec'),
    buildSec: sec('buildSec'),
    aheadSec: sec('aheadSec'),
    heldSec: sec('heldSec'),
    landingSec: sec('landingSec'),
  };
}
