import type { Sql } from '@landq/database';
import { query } from '../query';
import type { AgentKey } from './agents';

/** A clone that an agent has had on some replica's disk. The row outlasts the agent, until that replica removes it. */
export interface AgentCloneRow {
  queue: string;
  agent: number;
  /** The name of the clone's folder. */
  folder: string;
}

declare module '../query' {
  interface Tables {
    agentClones: AgentCloneRow;
  }
}

const select = (db: Sql, queue: string) =>
  query(db).selectFrom('agentClones').selectAll().where('queue', '=', queue);

export async function insertAgentClone(db: Sql, clone: AgentCloneRow): Promise<void> {
  await query(db).replaceInto('agentClones').values(clone).execute();
}

export const listAgentClones = (db: Sql, { queue, n }: AgentKey): Promise<AgentCloneRow[]> =>
  select(db, queue).where('agent', '=', n).execute();

export const listClonesOfDeletedAgents = (db: Sql, queue: string): Promise<AgentCloneRow[]> =>
  select(db, queue)
    .where('agent', 'not in', (eb) =>
      eb.selectFrom('agents').select('agents.n').where('agents.queue', '=', queue),
    )
    .execute();

export async function deleteAgentClone(db: Sql, { queue, agent, folder }: AgentCloneRow): Promise<void> {
  await query(db)
    .deleteFrom('agentClones')
    .where((eb) => eb.and({ queue, agent, folder }))
    .execute();
}
