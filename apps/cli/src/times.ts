import { InvalidArgumentError } from 'commander';
import ms, { type StringValue } from 'ms';

/** Reads a date, with or without a time, or a length of time that is counted from now in `direction`. */
function parseTime(written: string, direction: 1 | -1): string {
  const text = written.trim();
  // A date with no time would be read as UTC, and one with a time as local.
  const dateTime = /^\d{4}-\d\d-\d\d$/.test(text) ? `${text}T00:00` : text;
  const isLength = /^\d+(\.\d+)? *[a-z]+$/i.test(text);
  const isDate = /^\d{4}-\d\d-\d\d[T ]\d\d:\d\d/.test(dateTime);
  const time = new Date(
    isLength ? Date.now() + direction * ms(text as StringValue) : isDate ? dateTime : NaN,
  );
  if (Number.isNaN(time.getTime()))
    throw new InvalidArgumentError(
      'It must be a length such as 2h or 7d, or a date such as 2027-01-31 or "2027-01-31 09:00".',
    );
  return time.toISOString();
}

export const parseFutureTime = (text: string): string => parseTime(text, 1);

export const parsePastTime = (text: string): string => parseTime(text, -1);
