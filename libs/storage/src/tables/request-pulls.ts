import { flag, type Sql, type TableOf } from '@landq/database';
import { z } from 'zod';
import { query, readAll } from '../query';

/** Links a request to one of its pull requests. */
const Columns = z.object({
  queue: z.string(),
  pull: z.number(),
  request: z.number(),
  /** A label submitted it, so removing the label cancels it. */
  byLabel: flag,
  /** When the forge was told how the request ended. */
  settledAt: z.number().nullable(),
  /** The ref on the remote that keeps its failed candidate. */
  keptRef: z.string().nullable(),
});
export type RequestPullRow = z.output<typeof Columns>;
type LinkKey = Pick<RequestPullRow, 'queue' | 'pull' | 'request'>;

declare module '../query' {
  interface Tables {
    requestPulls: TableOf<typeof Columns, 'byLabel'>;
  }
}

const select = (db: Sql, queue: string) =>
  query(db).selectFrom('requestPulls').selectAll().where('queue', '=', queue);

export async function insertRequestPulls(db: Sql, links: LinkKey[]): Promise<void> {
  if (links.length > 0) await query(db).insertInto('requestPulls').values(links).execute();
}

export async function updateRequestPull(
  db: Sql,
  { queue, pull, request }: LinkKey,
  changes: Partial<Omit<RequestPullRow, keyof LinkKey>>,
): Promise<void> {
  await query(db)
    .updateTable('requestPulls')
    .set(changes)
    .where((eb) => eb.and({ queue, pull, request }))
    .execute();
}

/** The links whose request is in flight, or has ended without the forge being told yet. */
export const listUnsettledRequestPulls = (db: Sql, queue: string): Promise<RequestPullRow[]> =>
  readAll(Columns, select(db, queue).where('settledAt', 'is', null));

/** Every link of these pull requests, oldest request first. */
export const listRequestPulls = (db: Sql, queue: string, pulls: number[]): Promise<RequestPullRow[]> =>
  readAll(Columns, select(db, queue).where('pull', 'in', pulls).orderBy('request'));

export const listOldRequestPulls = (db: Sql, queue: string, before: number): Promise<RequestPullRow[]> =>
  readAll(Columns, select(db, queue).where('settledAt', '<', before).limit(200));

export async function deleteRequestPulls(db: Sql, queue: string, links: LinkKey[]): Promise<void> {
  await query(db)
    .deleteFrom('requestPulls')
    .where('queue', '=', queue)
    .where((eb) => eb.or(links.map(({ pull, request }) => eb.and({ pull, request }))))
    .execute();
}
