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
