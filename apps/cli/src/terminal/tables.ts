import { stripVTControlCharacters } from 'node:util';
import { colours } from './colours';

export function table(rows: string[][]): string {
  const width = (cell = ''): number => stripVTControlCharacters(cell).length;
  const widths = rows[0]?.map((_, column) => Math.max(...rows.map((row) => width(row[column])))) ?? [];
  const padded = (cell: string, column: number): string =>
    cell + ' '.repeat((widths[column] ?? 0) - width(cell));
  return rows.map((row) => row.map(padded).join('  ').trimEnd()).join('\n');
}

export const tableWithHeaders = (headers: string[], rows: string[][], ifEmpty: string): string =>
  rows.length > 0 ? table([headers.map(colours.bold), ...rows]) : ifEmpty;
