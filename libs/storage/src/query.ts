import { queryOn } from '@landq/database';
import type { z } from 'zod';

/** Every table. Each file in `tables/` adds its own, so that a table's columns and its queries stay together. */
// eslint-disable-next-line @typescript-eslint/no-empty-object-type
export interface Tables {}

export const query = queryOn<Tables>;

/** The primary key of a request, batch, build, landing, validation, commit or agent. */
export interface Key {
  queue: string;
  n: number;
}

/** One page of a list that is read newest first. */
export interface PageRange {
  before: number;
  limit: number;
}

/** Runs a query and parses each of its rows. */
export async function readAll<Row>(
  row: z.ZodType<Row>,
  select: { execute(): Promise<unknown[]> },
): Promise<Row[]> {
  return (await select.execute()).map((values) => row.parse(values));
}

export async function readOne<Row>(
  row: z.ZodType<Row>,
  select: { execute(): Promise<unknown[]> },
): Promise<Row | undefined> {
  return (await readAll(row, select))[0];
}

/**
 * Reads one page of the rows in any of `statuses`, or of all rows if there are none. Each status is read by itself,
 * because MySQL can walk an index in order for one status, but for several it reads and sorts every row.
 */
export async function readPageByStatus<Status, Row extends Key>(
  statuses: Status[],
  { limit }: PageRange,
  readPage: (status?: Status) => Promise<Row[]>,
): Promise<Row[]> {
  if (statuses.length === 0) return readPage();
  const pages = await Promise.all([...new Set(statuses)].map((status) => readPage(status)));
  return pages
    .flat()
    .sort((a, b) => b.n - a.n)
    .slice(0, limit);
}
