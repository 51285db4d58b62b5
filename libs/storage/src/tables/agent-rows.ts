import { ActivityItem, ContentBlock, MessageMetadata } from '@landq/contracts';
import { flag, json, type Sql, type TableOf } from '@landq/database';
import { sql } from 'kysely';
import { z } from 'zod';
import { type Key, type PageRange, query, readAll, readOne } from '../query';
import { defineTable } from '../table';

/** One message in an agent's transcript. */
const Columns = z.object({
  queue: z.string(),
  agent: z.number(),
  seq: z.number(),
  id: z.string(),
  role: z.enum(['user', 'assistant']),
  blocks: json(z.array(ContentBlock)),
  metadata: json(MessageMetadata).nullable(),
  activity: json(z.array(ActivityItem)).nullable(),
  cutShort: z.string().nullable(),
  unheard: flag,
  createdAt: z.number(),
});
export type StoredRow = z.output<typeof Columns>;

declare module '../query' {
  interface Tables {
    agentRows: TableOf<typeof Columns>;
  }
}

const table = defineTable('agentRows', Columns);

const select = (db: Sql, { queue, n }: Key) =>
  query(db)
    .selectFrom('agentRows')
    .where((eb) => eb.and({ queue, agent: n }));

export const insertTranscriptRows = table.insert;

export async function markRowsUnheard(
  db: Sql,
  { queue, n }: Key,
  ids: string[],
  unheard: boolean,
): Promise<void> {
  if (ids.length === 0) return;
  await query(db)
    .updateTable('agentRows')
    .set({ unheard })
    .where((eb) => eb.and({ queue, agent: n }))
    .where('id', 'in', ids)
    .execute();
}

export const findTranscriptRow = (db: Sql, agent: Key, id: string): Promise<StoredRow | undefined> =>
  readOne(Columns, select(db, agent).selectAll().where('id', '=', id));

/** The rows from number `from` up to but not including `before`, oldest first. */
export const listTranscriptRows = (db: Sql, agent: Key, from: number, before: number): Promise<StoredRow[]> =>
  readAll(
    Columns,
    select(db, agent).selectAll().where('seq', '>=', from).where('seq', '<', before).orderBy('seq'),
  );

/** The size in bytes of each row in a page, newest first. */
export const listTranscriptSizes = (
  db: Sql,
  agent: Key,
  { before, limit }: PageRange,
): Promise<{ seq: number; size: number }[]> =>
  select(db, agent)
    .select(({ ref }) => [
      'seq',
      sql<number>`LENGTH(${ref('blocks')}) + COALESCE(LENGTH(${ref('metadata')}), 0) + COALESCE(LENGTH(${ref('activity')}), 0)`.as(
        'size',
      ),
    ])
    .where('seq', '<', before)
    .orderBy('seq', 'desc')
    .limit(limit)
    .execute();

export async function countTranscriptRows(db: Sql, agent: Key): Promise<number> {
  const { count } = await select(db, agent)
    .select(({ fn }) => fn.countAll<number>().as('count'))
    .executeTakeFirstOrThrow();
  return count;
}
