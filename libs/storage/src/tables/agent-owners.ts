import { serverNow, serverNowPlus, type Sql } from '@landq/database';
import { query } from '../query';

declare module '../query' {
  interface Tables {
    /** One lease for each replica of the `agent` worker. It covers all of that replica's agents. */
    agentOwners: { id: string; leaseUntil: number };
  }
}

export async function insertAgentOwner(db: Sql, id: string, leaseMs: number): Promise<void> {
  await query(db)
    .insertInto('agentOwners')
    .values({ id, leaseUntil: serverNowPlus(leaseMs) })
    .execute();
}

/** Returns false if the lease has lapsed. It is not revived, since another replica may have taken its agents. */
export async function renewAgentOwner(db: Sql, id: string, leaseMs: number): Promise<boolean> {
  const { numUpdatedRows } = await query(db)
    .updateTable('agentOwners')
    .set({ leaseUntil: serverNowPlus(leaseMs) })
    .where('id', '=', id)
    .where('leaseUntil', '>', serverNow)
    .executeTakeFirstOrThrow();
  return numUpdatedRows > 0;
}

export async function deleteAgentOwner(db: Sql, id: string): Promise<void> {
  await query(db).deleteFrom('agentOwners').where('id', '=', id).execute();
}

export async function deleteLapsedAgentOwners(db: Sql): Promise<void> {
  await query(db).deleteFrom('agentOwners').where('leaseUntil', '<', serverNow).execute();
}
