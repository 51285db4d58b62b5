import { insertOnce, mustExist, serverNow, serverNowPlus, type Sql, type TableOf } from '@landq/database';
import { z } from 'zod';
import { query } from '../query';
import { defineTable } from '../table';

const Columns = z.object({
  queue: z.string(),
  /** When landq first watched the repository. Older commands are ignored. */
  beganAt: z.number(),
  /** The time of the latest comment or label seen, by the forge's clock. */
  readUpTo: z.number(),
  polledAt: z.number(),
  /** When the last webhook arrived. */
  hookedAt: z.number().nullable(),
  /** What the forge last said was left of its rate limit. */
  callsLeft: z.number().nullable(),
  /** Why the last read of the forge failed. */
  fault: z.string().nullable(),
  /** The replica that holds the lease, and so may talk to the forge. */
  owner: z.string().nullable(),
  leaseUntil: z.number(),
});
export type ForgeStateRow = z.output<typeof Columns>;

declare module '../query' {
  interface Tables {
    forgeStates: TableOf<typeof Columns, 'polledAt' | 'leaseUntil'>;
  }
}

const table = defineTable('forgeStates', Columns);

const update = (db: Sql, queue: string) => query(db).updateTable('forgeStates').where('queue', '=', queue);

/** Adds the queue's row, unless it has one. */
export async function createForgeState(db: Sql, queue: string, now: number): Promise<void> {
  await insertOnce(db, query(db).insertInto('forgeStates').values({ queue, beganAt: now, readUpTo: now }));
}

export const findForgeState = (db: Sql, queue: string): Promise<ForgeStateRow | undefined> =>
  table.find(db, { queue });

export const getForgeState = async (db: Sql, queue: string): Promise<ForgeStateRow> =>
  mustExist(await findForgeState(db, queue), 'forge_states', queue);

export const updateForgeState = (
  db: Sql,
  queue: string,
  changes: Partial<Pick<ForgeStateRow, 'readUpTo' | 'polledAt' | 'fault' | 'hookedAt' | 'callsLeft'>>,
): Promise<void> => table.update(db, { queue }, changes);

/** Takes the lease. Returns false if another owner holds it. */
export async function claimForgeLease(db: Sql, queue: string, owner: string, ms: number): Promise<boolean> {
  const { numUpdatedRows } = await update(db, queue)
    .set({ owner, leaseUntil: serverNowPlus(ms) })
    .where('leaseUntil', '<', serverNow)
    .executeTakeFirstOrThrow();
  return numUpdatedRows > 0;
}

/** Returns false if the lease has lapsed. It is not revived, since another replica may have had it meanwhile. */
export async function renewForgeLease(db: Sql, queue: string, owner: string, ms: number): Promise<boolean> {
  const { numUpdatedRows } = await update(db, queue)
    .set({ leaseUntil: serverNowPlus(ms) })
    .where('owner', '=', owner)
    .where('leaseUntil', '>', serverNow)
    .executeTakeFirstOrThrow();
  return numUpdatedRows > 0;
}

export const releaseForgeLease = (db: Sql, queue: string, owner: string): Promise<void> =>
  table.update(db, { queue, owner }, { leaseUntil: 0 });
