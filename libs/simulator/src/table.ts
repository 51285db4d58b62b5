import type { Result } from './simulate';

const COLUMNS = ['landed', 'rejected', 'p50Sec', 'p95Sec', 'ciSec', 'builds', 'red', 'blamed'] as const;

/** Formats the results as a table with one row for each policy, and the figures aligned on the right. */
export function tableOf(results: readonly Result[]): string {
  const header = ['policy', ...COLUMNS];
  const rows = [
    header,
    ...results.map((result) => [result.policy, ...COLUMNS.map((key) => result[key].toLocaleString('en-US'))]),
  ];
  const widths = header.map((_, column) => Math.max(...rows.map((row) => row[column]?.length ?? 0)));
  const pad = (cell: string, column: number): string =>
    column === 0 ? cell.padEnd(widths[0] ?? 0) : cell.padStart(widths[column] ?? 0);
  return rows.map((row) => row.map(pad).join('  ')).join('\n');
}
