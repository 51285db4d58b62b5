import { type Freeze, freezeHolding, hasBegun, instanceOf } from './freezes';
import type { Holds } from './load';

type Freezes = Pick<Holds, 'freezes' | 'comingFreezes'>;

/** Weekly freezes that follow one another for longer than this cover the whole week. */
const ENDLESS_MS = 8 * 86_400_000;

/** A long line asks once for each request, and time zone arithmetic is slow. */
const known = new WeakMap<Freezes, Map<number, Freeze | undefined>>();

function followOverlaps({ freezes, comingFreezes }: Freezes, priority: number): Freeze | undefined {
  let last = freezeHolding(freezes, priority);
  let onlyWeeklySince = last?.endsAt ?? 0;
  while (last && last.endsAt !== null) {
    const at = last.endsAt;
    const inForce = [...freezes, ...comingFreezes]
      .map((freeze) => (freeze.weekly ? instanceOf(freeze.weekly, at) : freeze))
      .filter((freeze) => hasBegun(freeze, at) && (freeze.endsAt ?? Infinity) > at);
    const next = freezeHolding(inForce, priority);
    if (!next) break;
    if (!next.weekly) onlyWeeklySince = next.endsAt ?? 0;
    last = at - onlyWeeklySince > ENDLESS_MS ? { ...next, endsAt: null } : next;
  }
  return last;
}

/** The freeze whose end lets a request of this priority land. It may begin only while another is still in force. */
export function lastFreezeHolding(holds: Freezes, priority: number): Freeze | undefined {
  const byPriority = known.get(holds) ?? new Map<number, Freeze | undefined>();
  known.set(holds, byPriority);
  if (!byPriority.has(priority)) byPriority.set(priority, followOverlaps(holds, priority));
  return byPriority.get(priority);
}
