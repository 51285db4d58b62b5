import type { WeeklyFreeze, WeekTime } from '@landq/config';
import { Temporal } from 'temporal-polyfill';

export interface Span {
  from: number;
  until: number;
}

const minuteOfWeek = ({ day, hour, minute }: WeekTime): number => (day * 24 + hour) * 60 + minute;

/** When the clocks change, a time may occur twice or not at all. The freeze then takes the longer reading. */
function spanInWeek({ from, until, timeZone }: WeeklyFreeze, monday: Temporal.PlainDate): Span {
  const instant = (
    { day, hour, minute }: WeekTime,
    weeks: number,
    disambiguation: 'earlier' | 'later',
  ): number =>
    monday
      .add({ weeks, days: day - 1 })
      .toPlainDateTime({ hour, minute })
      .toZonedDateTime(timeZone, { disambiguation }).epochMilliseconds;
  return {
    from: instant(from, 0, 'earlier'),
    until: instant(until, minuteOfWeek(until) > minuteOfWeek(from) ? 0 : 1, 'later'),
  };
}

/** Every plan asks for these, and time zone arithmetic is slow. */
const known = new WeakMap<WeeklyFreeze, { askedAt: number; span: Span }>();

/** The span of a weekly freeze that holds `now`, or else its next one. */
export function spanAt(freeze: WeeklyFreeze, now: number): Span {
  const last = known.get(freeze);
  if (last && last.askedAt <= now && now < last.span.until) return last.span;
  const today = Temporal.Instant.fromEpochMilliseconds(now).toZonedDateTimeISO(freeze.timeZone).toPlainDate();
  for (let monday = today.subtract({ days: today.dayOfWeek + 6 }); ; monday = monday.add({ weeks: 1 })) {
    const span = spanInWeek(freeze, monday);
    if (span.until <= now) continue;
    known.set(freeze, { askedAt: now, span });
    return span;
  }
}
