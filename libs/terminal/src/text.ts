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
