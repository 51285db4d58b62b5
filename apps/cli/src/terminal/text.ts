import { stripVTControlCharacters } from 'node:util';
import ms from 'ms';

/** Removes escape sequences and control characters, so that text from a log or a branch cannot control the terminal. */
export const sanitize = (text: string): string =>
  stripVTControlCharacters(text).replace(/[^\P{Cc}\n\t]/gu, '');

export const firstLine = (text: string): string => sanitize(text).split('\n')[0] ?? '';

export const timeOfDay = (iso: string): string => new Date(iso).toTimeString().slice(0, 8);

export const timeUntil = (iso: string): string =>
  ms(Math.max(1_000, Date.parse(iso) - Date.now()), { long: true });

export const formatSeconds = (seconds: number): string =>
  seconds < 0.5 ? '0s' : ms(Math.max(1, seconds) * 1000);

/** A date and time in the terminal's time zone, as in `2027-01-31 09:00`. */
export const localTime = (iso: string): string =>
  new Date(iso).toLocaleString('sv', { dateStyle: 'short', timeStyle: 'short' });

/** A length of time that is exact enough to compare, as in `4.2s`, `3m 10s` or `2h 5m`. */
export function exactSeconds(seconds: number): string {
  if (seconds < 59.5) return `${Number(seconds.toFixed(seconds < 10 ? 1 : 0))}s`;
  const [whole, units] = seconds < 3_570 ? [Math.round(seconds), 'ms'] : [Math.round(seconds / 60), 'hm'];
  return `${Math.floor(whole / 60)}${units[0]} ${whole % 60}${units[1]}`;
}
