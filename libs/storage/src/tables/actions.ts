import { ActionKind, ActionOutcome } from '@landq/contracts';
import { forceIndex, type Sql, type TableOf } from '@landq/database';
import { z } from 'zod';
import { type Key, type PageRange, query, readAll } from '../query';
import { defineTable } from '../table';

/** Something that a person did to a queue or a request. It is kept for good. */
const Columns = z.object({
  id: z.number(),
  queue: z.string(),
  kind: ActionKind,
  actor: z.string(),
  summary: z.string(),
  outcome: ActionOutcome,
  reason: z.string().nullable(),
  /** Null for an action on the whole queue. */
  request: z.number().nullable(),
  /** For a bump: the priority that it replaced. */
  formerPriority: z.number().nullable(),
  createdAt: z.number(),
});
export type ActionRow = z.output<typeof Columns>;

declare module '../query' {
  interface Tables {
    actions: TableOf<typeof Columns, 'id'>;
  }
}

const table = defineTable('actions', Columns);

const MAX_SHOWN = 1_000;

const select = (db: Sql, queue: string, index: string) =>
  query(db).selectFrom(forceIndex('actions', index)).selectAll().where('queue', '=', queue);

export const insertAction = (db: Sql, action: Omit<ActionRow, 'id'>): Promise<void> =>
  table.insert(db, [action]);

/** The actions of one kind on a request, oldest first. */
export const listActionsOn = (db: Sql, { queue, n }: Key, kind: ActionKind): Promise<ActionRow[]> =>
  readAll(
    Columns,
    select(db, queue, 'by_request')
      .where((eb) => eb.and({ request: n, kind }))
      .orderBy('id'),
  );

export const settleCancels = (
  db: Sql,
  { queue, n }: Key,
  result: Pick<ActionRow, 'outcome' | 'summary'>,
): Promise<void> => table.update(db, { queue, request: n, kind: 'cancel' }, result);

/** With `request`, it lists only the actions on that request. */
export function listActions(
  db: Sql,
  queue: string,
  request: number | undefined,
  { before, limit }: PageRange,
): Promise<ActionRow[]> {
  const actions =
    request === undefined
      ? select(db, queue, 'by_queue')
      : select(db, queue, 'by_request').where('request', '=', request);
  return readAll(Columns, actions.where('id', '<', before).orderBy('id', 'desc').limit(limit));
}

/** The latest actions in a period that were on the whole queue or on one of `requests`, oldest first. */
export async function listActionsDuring(
  db: Sql,
  queue: string,
  requests: number[],
  from: number,
  to: number,
): Promise<ActionRow[]> {
  const newestFirst = select(db, queue, 'by_request')
    .where((eb) => eb('request', 'is', null).or('request', 'in', requests))
    .where('createdAt', '>=', from)
    .where('createdAt', '<=', to)
    .orderBy('id', 'desc');
  return (await readAll(Columns, newestFirst.limit(MAX_SHOWN))).reverse();
}
