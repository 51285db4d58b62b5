import { formatWeekTime, type WeeklyFreeze } from '@landq/config';
import { type FreezeView, isoTime, isoTimeOrNull } from '@landq/contracts';
import type { HoldRow } from '@landq/storage';
import { spanAt } from './weekly';

/** A one-off freeze, or one week's instance of a weekly one. */
export type Freeze = Pick<
  HoldRow,
  'n' | 'owner' | 'reason' | 'allowPriority' | 'createdAt' | 'startsAt' | 'endsAt'
> & { weekly?: WeeklyFreeze };

/** The instance that is in force, or else the next one. */
export function instanceOf(weekly: WeeklyFreeze, now: number): Freeze {
  const { reason, allowPriority = null } = weekly;
  const { from, until } = spanAt(weekly, now);
  return {
    n: null,
    owner: 'landq',
    reason,
    allowPriority,
    createdAt: now,
    startsAt: from,
    endsAt: until,
    weekly,
  };
}

export const hasBegun = ({ startsAt }: Freeze, now: number): boolean => startsAt === null || startsAt <= now;

export const holdsPriority = ({ allowPriority }: Pick<Freeze, 'allowPriority'>, priority: number): boolean =>
  priority < (allowPriority ?? Infinity);

/** Of the freezes that hold a request of this priority, returns the one that ends last. */
export function freezeHolding(inForce: Freeze[], priority: number): Freeze | undefined {
  const endOf = ({ endsAt }: Freeze): number => endsAt ?? Number.MAX_SAFE_INTEGER;
  return inForce.filter((freeze) => holdsPriority(freeze, priority)).sort((a, b) => endOf(b) - endOf(a))[0];
}

/** Completes "the freeze lasts ...". A weekly freeze's end is given in its own time zone. */
export function describeEnd({ weekly, endsAt }: Freeze): string {
  if (endsAt === null) return 'until it is lifted';
  return weekly
    ? `until ${formatWeekTime(weekly.until)} ${weekly.timeZone} (${isoTime(endsAt)})`
    : `until ${isoTime(endsAt)}`;
}

export function freezeView(freeze: Freeze, now: number): FreezeView {
  const { n, owner, reason, allowPriority, createdAt, startsAt, endsAt, weekly } = freeze;
  return {
    id: n,
    reason: reason ?? '',
    active: hasBegun(freeze, now),
    from: isoTime(startsAt ?? createdAt),
    until: isoTimeOrNull(endsAt),
    allowPriority,
    actor: weekly ? null : owner,
    weekly: weekly
      ? `${formatWeekTime(weekly.from)} to ${formatWeekTime(weekly.until)}, ${weekly.timeZone}`
      : null,
  };
}
