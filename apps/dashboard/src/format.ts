import type { RequestView } from '@landq/contracts';

export const numberOf = (id: string): number => Number(id.slice(id.lastIndexOf('/') + 1));
export const refsOf = ({ changes, revertOf }: RequestView): string =>
  changes
    .map(({ ref, pull }) =>
      pull ? `#${pull.number} ${pull.title}` : revertOf ? `Revert of ${revertOf}` : ref,
    )
    .join(', ');
export const withShortShas = (text: string): string => text.replace(/\b([0-9a-f]{12})[0-9a-f]{28}\b/g, '$1');
export const submitterOf = ({ history }: RequestView): string | undefined => history[0]?.actor;

export const formatNumber = (value: number): string =>
  value.toLocaleString('en', { maximumFractionDigits: 1 });
export const pluralize = (count: number, noun: string): string =>
  `${formatNumber(count)} ${noun}${count === 1 ? '' : 's'}`;

export const secondsBetween = (from: string, to: string | number): number =>
  (new Date(to).getTime() - Date.parse(from)) / 1000;

const UNITS = [
  ['d', 86_400],
  ['h', 3_600],
  ['m', 60],
  ['s', 1],
] as const;

/** Formats a duration in its two largest units, as in `4m 10s`. With `rough`, it uses only the largest. */
export function duration(seconds: number, rough = false): string {
  const rounded = Math.max(0, Math.round(seconds));
  const unitIndex = UNITS.findIndex(([, size]) => rounded >= size);
  const [unit, size] = UNITS[unitIndex] ?? ['s', 1];
  const [nextUnit, nextSize] = UNITS[unitIndex + 1] ?? ['', Infinity];
  const rest = Math.floor((rounded % size) / nextSize);
  return `${Math.floor(rounded / size)}${unit}${rest > 0 && !rough ? ` ${rest}${nextUnit}` : ''}`;
}

/** As `duration`, but with tenths for a few seconds, so that short times can be compared. */
export const exactDuration = (seconds: number): string =>
  seconds < 10 ? `${formatNumber(seconds)}s` : duration(seconds);

const FULL = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'medium' });
export const fullTime = (iso: string): string => FULL.format(new Date(iso));

/** Anything but http(s), such as `javascript:`, must not become a link. */
export const webUrl = (url: unknown): string | undefined =>
  typeof url === 'string' && /^https?:\/\//i.test(url) ? url : undefined;

const SHORT = {
  weekday: 'short',
  month: 'short',
  day: 'numeric',
  hour: 'numeric',
  minute: '2-digit',
} as const;
const THIS_YEAR = new Intl.DateTimeFormat(undefined, SHORT);
const OTHER_YEAR = new Intl.DateTimeFormat(undefined, { ...SHORT, year: 'numeric' });

export function shortTime(iso: string): string {
  const time = new Date(iso);
  return (time.getFullYear() === new Date().getFullYear() ? THIS_YEAR : OTHER_YEAR).format(time);
}

/** landq's sentences give times in UTC. This puts them in the reader's time zone. */
export const withLocalTimes = (text: string): string =>
  text.replace(/\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z/g, (iso) =>
    Number.isNaN(Date.parse(iso)) ? iso : shortTime(iso),
  );
