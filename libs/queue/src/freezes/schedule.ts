import { formatWeekTime, type QueueConfig, type WeeklyFreeze } from '@landq/config';
import { type FreezeView, isoTime, isoTimeOrNull } from '@landq/contracts';
import type { OneOffFreeze, QueueRow } from '@landq/storage';
import { spanAt } from './weekly';

/** A one-off freeze, or one week's instance of a weekly one. */
export type Freeze = OneOffFreeze | (Omit<OneOffFreeze, 'id' | 'actor'> & { weekly: WeeklyFreeze });

/** The freezes that are in force or still to come. */
export const freezesOf = ({ freezes }: QueueRow, config: QueueConfig, now: number): Freeze[] => [
  ...(freezes ?? []).filter(({ until }) => until === null || until > now),
  ...(config.freezes ?? []).map((weekly) => ({
    ...spanAt(weekly, now),
    reason: weekly.reason,
    allowPriority: weekly.allowPriority ?? null,
    weekly,
  })),
];

export const freezesInForce = (state: QueueRow, config: QueueConfig, now: number): Freeze[] =>
  freezesOf(state, config, now).filter(({ from }) => from <= now);

/** Of the freezes that hold a request of this priority, returns the one that ends last. */
export function freezeHolding(inForce: Freeze[], priority: number): Freeze | undefined {
  const endOf = ({ until }: Freeze): number => until ?? Number.MAX_SAFE_INTEGER;
  return inForce
    .filter(({ allowPriority }) => priority < (allowPriority ?? Infinity))
    .sort((a, b) => endOf(b) - endOf(a))[0];
}

/** When a freeze next begins or ends. It is infinite if none will. */
export const nextFreezeChange = (state: QueueRow, config: QueueConfig, now: number): number =>
  Math.min(
    ...freezesOf(state, config, now).map(({ from, until }) => (from > now ? from : (until ?? Infinity))),
  );

/** Completes "the freeze lasts ...". A weekly freeze's end is given in its own time zone. */
export function describeEnd(freeze: Freeze): string {
  if ('weekly' in freeze)
    return `until ${formatWeekTime(freeze.weekly.until)} ${freeze.weekly.timeZone} (${isoTimeOrNull(freeze.until)})`;
  return freeze.until === null ? 'until it is lifted' : `until ${isoTime(freeze.until)}`;
}

export function freezeView(freeze: Freeze, now: number): FreezeView {
  const { reason, from, until, allowPriority } = freeze;
  const common = {
    reason,
    active: from <= now,
    from: isoTime(from),
    until: isoTimeOrNull(until),
    allowPriority,
  };
  if (!('weekly' in freeze)) return { id: freeze.id, ...common, actor: freeze.actor, weekly: null };
  const { weekly } = freeze;
  return {
    id: null,
    ...common,
    actor: null,
    weekly: `${formatWeekTime(weekly.from)} to ${formatWeekTime(weekly.until)}, ${weekly.timeZone}`,
  };
}
