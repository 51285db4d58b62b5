import { LIMITS } from '@landq/contracts';
import type { z } from 'zod';
import { list, section, text, wholeNumber } from './values';

const DAYS = ['monday', 'tuesday', 'wednesday', 'thursday', 'friday', 'saturday', 'sunday'];

/** A time of the week on the wall clock. Monday is day 1. */
export interface WeekTime {
  day: number;
  hour: number;
  minute: number;
}

function weekTime(): z.ZodType<WeekTime, string> {
  const what = 'a day and a time on the 24-hour clock, such as Fri 16:00';
  return text(what).transform((written, context) => {
    const [, name, hour, minute] = /^([a-z]{3,})[.,]? +([01]?\d|2[0-3]):([0-5]\d)$/i.exec(written) ?? [];
    const day = name ? DAYS.findIndex((full) => full.startsWith(name.toLowerCase())) + 1 : 0;
    if (day === 0) context.addIssue(`must be ${what}, not "${written}"`);
    return { day, hour: Number(hour), minute: Number(minute) };
  });
}

export function formatWeekTime({ day, hour, minute }: WeekTime): string {
  const name = String(DAYS[day - 1]);
  const time = [hour, minute].map((part) => String(part).padStart(2, '0')).join(':');
  return `${name.charAt(0).toUpperCase()}${name.slice(1, 3)} ${time}`;
}

function isTimeZone(timeZone: string): boolean {
  try {
    return Boolean(new Intl.DateTimeFormat('en', { timeZone }));
  } catch {
    return false;
  }
}

const WeeklyFreeze = section({
  reason: text('a reason').max(LIMITS.pauseReasonLength),
  from: weekTime(),
  until: weekTime(),
  timeZone: text('a time zone')
    .refine(isTimeZone, 'must be a time zone such as Europe/Berlin or UTC')
    .default('UTC'),
  allowPriority: wholeNumber(-LIMITS.priority, LIMITS.priority)
    .optional()
    .describe('Requests of at least this priority may land'),
}).refine(({ from, until }) => JSON.stringify(from) !== JSON.stringify(until), {
  path: ['until'],
  error: 'must differ from "from"',
});
export type WeeklyFreeze = z.infer<typeof WeeklyFreeze>;

export const Freezes = list(WeeklyFreeze, 'freezes').max(
  LIMITS.freezes,
  `is over the limit of ${LIMITS.freezes}`,
);
