import type { Sql } from '@landq/database';
import { query } from '../query';

declare module '../query' {
  interface Tables {
    /** The comments and labels that were acted on. Each is kept for as long as a poll may see it again. */
    forgeCommands: { queue: string; id: string; givenAt: number };
  }
}

export async function listHandledCommands(db: Sql, queue: string): Promise<string[]> {
  const rows = await query(db).selectFrom('forgeCommands').select('id').where('queue', '=', queue).execute();
  return rows.map(({ id }) => id);
}

export async function markCommandHandled(db: Sql, queue: string, id: string, givenAt: number): Promise<void> {
  await query(db).insertInto('forgeCommands').values({ queue, id, givenAt }).execute();
}

export async function deleteOldCommands(db: Sql, queue: string, before: number): Promise<void> {
  await query(db)
    .deleteFrom('forgeCommands')
    .where('queue', '=', queue)
    .where('givenAt', '<', before)
    .execute();
}
