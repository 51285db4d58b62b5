import { shortened } from '@landq/contracts';

const FAILURE_LINE =
  /^\W*(FAIL(ED|URE)?|not ok|ERROR|[\w.]*(Error|Exception)|error|panic|Caused by)\b|^E {3}|^\s*[✕✖✗×●❯] |\bFAILED\b/;
const MAX_LINE_LENGTH = 200;
const MAX_MESSAGE_LINES = 8;
const MAX_FAILURE_LINES = 10;
/** This many of a kind are shown, and the rest are counted. */
export const MAX_ALIKE = 3;

/** Two texts are alike if they differ only in numbers and in what they quote. */
export const likenessOf = (text: string): string =>
  text.replace(/"[^"\n]*"|'[^'\n]*'|\[[^\]\n]*\]|0x[\da-f]+|\d+/gi, '…').replace(/\s+/g, ' ');

const fitted = (line: string): string => shortened(line.trimEnd(), MAX_LINE_LENGTH);

/** The start of a test's message, and the lines that lead to its last error. A Python traceback ends with its error. */
export function messageExcerpt(message: string): string[] {
  const lines = message.split('\n').filter((line) => line.trim());
  if (lines.length <= MAX_MESSAGE_LINES) return lines.map(fitted);
  const half = MAX_MESSAGE_LINES / 2;
  const error = lines.findLastIndex((line) => FAILURE_LINE.test(line));
  if (error < MAX_MESSAGE_LINES) return [...lines.slice(0, MAX_MESSAGE_LINES), '…'].map(fitted);
  // pytest marks each line of an error with E, and ends with a line that only gives its place.
  const marked = lines.findLastIndex((line) => line.startsWith('E   '));
  const end = (marked >= MAX_MESSAGE_LINES ? marked : error) + 1;
  return [...lines.slice(0, half), '…', ...lines.slice(end - half, end)].map(fitted);
}

/** Replaces each failure beyond the first few of its kind by a count. */
function counted(lines: string[]): string[] {
  const kinds = lines.map((line) => (FAILURE_LINE.test(line) ? likenessOf(line) : undefined));
  const totals = new Map<string | undefined, number>();
  for (const kind of kinds) totals.set(kind, (totals.get(kind) ?? 0) + 1);
  const seen = new Map<string, number>();
  return lines.flatMap((line, index) => {
    const kind = kinds[index];
    if (kind === undefined) return line;
    const place = (seen.get(kind) ?? 0) + 1;
    seen.set(kind, place);
    const more = (totals.get(kind) ?? 0) - MAX_ALIKE;
    if (place > MAX_ALIKE) return [];
    return place === MAX_ALIKE && more > 0 ? [line, `… and ${more} more like it`] : line;
  });
}

/** The end of a log, after the earlier lines that look like failures. A runner may print many passes after those. */
export function logExcerptOf(text: string, tailLines: number): string {
  const lines = counted(text.trimEnd().split(/\r?\n/).map(fitted));
  const tail = lines.slice(-tailLines);
  const failures = lines
    .slice(0, -tailLines)
    .filter((line) => (FAILURE_LINE.test(line) || line.startsWith('… and ')) && !tail.includes(line));
  const shown = [...new Set(failures)].slice(0, MAX_FAILURE_LINES);
  return [...shown, ...(shown.length > 0 ? ['…'] : []), ...tail].join('\n');
}
