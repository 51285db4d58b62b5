import { stripVTControlCharacters } from 'node:util';
import { ApiError } from '@landq/client';
import type { QueueEvent, RequestView } from '@landq/contracts';
import { messageOf, TransientFault, UserError } from '@landq/faults';
import ms from 'ms';
import { createColors } from 'picocolors';

export const colours = createColors(Boolean(process.stdout.isTTY) && !process.env.NO_COLOR);

const TINTS: Record<string, (text: string) => string> = {
  landed: colours.green,
  passed: colours.green,
  green: colours.green,
  red: colours.red,
  rejected: colours.red,
  failed: colours.red,
  'timed-out': colours.red,
  conflict: colours.red,
  error: colours.magenta,
  dead: colours.magenta,
  landing: colours.cyan,
  speculating: colours.yellow,
  running: colours.yellow,
  pending: colours.yellow,
};

export const tinted = (status: string): string => (TINTS[status] ?? colours.dim)(status);

/** Others' text must not steer the reader's terminal. */
export const plain = (text: string): string => stripVTControlCharacters(text).replace(/[^\P{Cc}\n\t]/gu, '');
export const firstLine = (text: string): string => plain(text).split('\n')[0] ?? '';

export function printError(error: unknown): void {
  const expected = error instanceof UserError || error instanceof ApiError || error instanceof TransientFault;
  if (!expected) return console.error('landq:', error);
  const hint = error instanceof ApiError && HINTS[error.code];
  console.error(`landq: ${plain(messageOf(error))}${hint ? ` ${hint}` : ''}`);
}

const HINTS: Record<string, string> = {
  unreachable: 'Start it with `landq up`, or set LANDQ_URL.',
  unauthorized: 'Set LANDQ_TOKEN, or run this where `landq up` keeps its data folder.',
};

export function print<Value>(
  { json }: { json?: boolean },
  value: Value,
  asText: (value: Value) => string,
): void {
  console.log(json ? JSON.stringify(value, null, 2) : asText(value));
}

export function table(rows: string[][]): string {
  const width = (cell = ''): number => stripVTControlCharacters(cell).length;
  const widths = rows[0]?.map((_, column) => Math.max(...rows.map((row) => width(row[column])))) ?? [];
  const padded = (cell: string, column: number): string =>
    cell + ' '.repeat((widths[column] ?? 0) - width(cell));
  return rows.map((row) => row.map(padded).join('  ').trimEnd()).join('\n');
}

export const headed = (heads: string[], rows: string[][], ifEmpty: string): string =>
  rows.length > 0 ? table([heads.map(colours.bold), ...rows]) : ifEmpty;

export const clock = (iso: string): string => new Date(iso).toTimeString().slice(0, 8);
export const fromNow = (iso: string): string =>
  ms(Math.max(1_000, Date.parse(iso) - Date.now()), { long: true });
export const refsOf = ({ changes }: RequestView): string => plain(changes.map(({ ref }) => ref).join(', '));

/** What a request waits on, or why it ended. */
export const gistOf = (request: RequestView): string =>
  firstLine(request.waitingOn ?? request.reason?.message ?? '');

export function eventLine(event: QueueEvent): string {
  const time = colours.dim(clock(event.at));
  switch (event.type) {
    case 'request':
      return `${time}  ${event.request} ${tinted(event.status)}${event.note ? `: ${firstLine(event.note)}` : ''}`;
    case 'build':
      return `${time}    build ${event.build} of ${event.request ?? 'the bare target'} ${tinted(event.status)}`;
    case 'target':
      return `${time}  the target is at ${event.sha.slice(0, 12)}`;
    case 'verdict':
      return `${time}  ${event.sha.slice(0, 12)} is ${tinted(event.verdict)}${event.note ? `: ${firstLine(event.note)}` : ''}`;
    case 'queue':
      return `${time}  the queue is ${event.paused ? 'paused' : 'resumed'}${event.reason ? `: ${firstLine(event.reason)}` : ''}`;
  }
}
