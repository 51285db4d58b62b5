import { Actor, AgentEventBody } from '@landq/contracts';
import { deleteInSteps, json, type Sql, type TableOf } from '@landq/database';
import { z } from 'zod';
import { query, readAll } from '../query';
import { defineTable } from '../table';

const Columns = z.object({
  queue: z.string(),
  seq: z.number(),
  body: json(AgentEventBody),
  actor: json(Actor),
  createdAt: z.number(),
});
export type AgentEventRow = z.output<typeof Columns>;

declare module '../query' {
  interface Tables {
    agentEvents: TableOf<typeof Columns>;
  }
}

const table = defineTable('agentEvents', Columns);

export const insertAgentEvents = table.insert;

/** The events with numbers from `after + 1` to `upTo`, in order. */
export const listAgentEvents = (
  db: Sql,
  queue: string,
  after: number,
  upTo: number,
): Promise<AgentEventRow[]> =>
  readAll(
    Columns,
    table.select(db, { queue }).where('seq', '>', after).where('seq', '<=', upTo).orderBy('seq'),
  );

export const deleteOldAgentEvents = (db: Sql, queue: string, before: number): Promise<void> =>
  deleteInSteps(
    query(db).deleteFrom('agentEvents').where('queue', '=', queue).where('createdAt', '<', before),
  );
