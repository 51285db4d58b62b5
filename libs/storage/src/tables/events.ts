import { QueueEventData } from '@landq/contracts';
import { deleteInSteps, json, type Sql, type TableOf } from '@landq/database';
import { z } from 'zod';
import { query, readAll } from '../query';
import { defineTable } from '../table';

const Columns = z.object({
  queue: z.string(),
  seq: z.number(),
  data: json(QueueEventData),
  createdAt: z.number(),
});
export type EventRow = z.output<typeof Columns>;

declare module '../query' {
  interface Tables {
    events: TableOf<typeof Columns>;
  }
}

const table = defineTable('events', Columns);

export const insertEvents = table.insert;

export const listEventsAfter = (db: Sql, queue: string, after: number, limit: number): Promise<EventRow[]> =>
  readAll(Columns, table.select(db, { queue }).where('seq', '>', after).orderBy('seq').limit(limit));

export const deleteOldEvents = (db: Sql, queue: string, before: number): Promise<void> =>
  deleteInSteps(query(db).deleteFrom('events').where('queue', '=', queue).where('createdAt', '<', before));
