import { PauseKind } from '@landq/contracts';
import { deleteInSteps, json, type Sql, type TableOf } from '@landq/database';
import { z } from 'zod';
import { query, readAll } from '../query';
import { defineTable } from '../table';

/** Each plan works these out afresh. Their rows only record how long they lasted. */
export const ObservedKind = z.enum(['weekly-freeze', 'red-target', 'outage']);

/** Something that keeps a queue's requests from landing, through no fault of their own. The row outlasts it. */
const Columns = z.object({
  id: z.number(),
  queue: z.string(),
  kind: z.enum([...PauseKind.options, 'freeze', ...ObservedKind.options]),
  /** The person, the token or the part of landq that set it. */
  owner: z.string(),
  reason: z.string().nullable(),
  /** A freeze's number in its queue. */
  n: z.number().nullable(),
  /** If set, it holds only the requests below this priority. */
  allowPriority: z.number().nullable(),
  /** If set, it holds only the requests in these scopes. */
  scopes: json(z.array(z.string())).nullable(),
  createdAt: z.number(),
  /** Null if it began when it was set, so that a clock which steps back cannot put its start in the future. */
  startsAt: z.number().nullable(),
  /** When it ends by itself. */
  endsAt: z.number().nullable(),
  liftedAt: z.number().nullable(),
});
export type HoldRow = z.output<typeof Columns>;
export type NewHold = Pick<HoldRow, 'queue' | 'kind' | 'owner' | 'createdAt'> & Partial<Omit<HoldRow, 'id'>>;

declare module '../query' {
  interface Tables {
    holds: TableOf<typeof Columns, 'id'>;
  }
}

const table = defineTable('holds', Columns);

export const insertHold = (db: Sql, hold: NewHold): Promise<void> => table.insert(db, [hold]);

export async function liftHolds(db: Sql, holds: HoldRow[], liftedAt: number): Promise<void> {
  const ids = holds.map(({ id }) => id);
  if (ids.length > 0) await query(db).updateTable('holds').set({ liftedAt }).where('id', 'in', ids).execute();
}

const selectEndingAfter = (db: Sql, queue: string, time: number) =>
  table.select(db, { queue }).where((eb) => eb('endsAt', 'is', null).or('endsAt', '>', time));

/** The holds that are in force or still to come, oldest first. */
export const listOpenHolds = (db: Sql, queue: string, now: number): Promise<HoldRow[]> =>
  readAll(Columns, selectEndingAfter(db, queue, now).where('liftedAt', 'is', null).orderBy('id'));

/** The holds that had not ended by `time`. */
export const listHoldsAfter = (db: Sql, queue: string, time: number): Promise<HoldRow[]> =>
  readAll(
    Columns,
    selectEndingAfter(db, queue, time).where((eb) => eb('liftedAt', 'is', null).or('liftedAt', '>', time)),
  );

export const deleteOldHolds = (db: Sql, queue: string, before: number): Promise<void> =>
  deleteInSteps(
    query(db)
      .deleteFrom('holds')
      .where('queue', '=', queue)
      .where((eb) => eb('liftedAt', '<', before).or('endsAt', '<', before)),
  );
