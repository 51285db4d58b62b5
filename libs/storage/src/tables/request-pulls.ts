import { flag, json, type Sql, type TableOf } from '@landq/database';
import { z } from 'zod';
import { query, readAll } from '../query';
import { defineTable } from '../table';
import { findChangesBySha } from './request-changes';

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
  /** The forge account whose command or label submitted it. */
  submitter: z.string().nullable(),
  /** Who had approved it when landq changed its base. */
  keptApprovals: json(z.array(z.string())).nullable(),
  /** The rules that the forge last said a head of it meets. */
  confirmed: json(z.object({ sha: z.string(), rules: z.array(z.string()) })).nullable(),
  /** A webhook has named the pull request since it was last judged. */
  touched: flag,
});
export type RequestPullRow = z.output<typeof Columns>;
type LinkKey = Pick<RequestPullRow, 'queue' | 'pull' | 'request'>;

declare module '../query' {
  interface Tables {
    requestPulls: TableOf<typeof Columns, 'byLabel' | 'touched'>;
  }
}

const table = defineTable('requestPulls', Columns);

export const insertRequestPulls = table.insert;

export const updateRequestPull = (
  db: Sql,
  { queue, pull, request }: LinkKey,
  changes: Partial<Omit<RequestPullRow, keyof LinkKey>>,
): Promise<void> => table.update(db, { queue, pull, request }, changes);

export async function touchRequestPulls(
  db: Sql,
  queue: string,
  pulls: number[],
  shas: string[],
): Promise<void> {
  const requests = (await findChangesBySha(db, queue, shas)).map(({ request }) => request);
  const links = (await listUnsettledRequestPulls(db, queue)).filter(
    ({ pull, request }) => pulls.includes(pull) || requests.includes(request),
  );
  for (const link of links) await updateRequestPull(db, link, { touched: true });
}

/** The links whose request is in flight, or has ended without the forge being told yet. */
export const listUnsettledRequestPulls = (db: Sql, queue: string): Promise<RequestPullRow[]> =>
  readAll(Columns, table.select(db, { queue }).where('settledAt', 'is', null));

/** Every link of these pull requests, oldest request first. */
export const listRequestPulls = (db: Sql, queue: string, pulls: number[]): Promise<RequestPullRow[]> =>
  readAll(Columns, table.select(db, { queue }).where('pull', 'in', pulls).orderBy('request'));

export const listOldRequestPulls = (db: Sql, queue: string, before: number): Promise<RequestPullRow[]> =>
  readAll(Columns, table.select(db, { queue }).where('settledAt', '<', before).limit(200));

export async function deleteRequestPulls(db: Sql, queue: string, links: LinkKey[]): Promise<void> {
  await query(db)
    .deleteFrom('requestPulls')
    .where('queue', '=', queue)
    .where((eb) => eb.or(links.map(({ pull, request }) => eb.and({ pull, request }))))
    .execute();
}
