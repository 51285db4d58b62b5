import {
  ActivityItem,
  MessageMetadata,
  PermissionRequestView,
  Question,
  QuestionMarkers,
} from '@landq/contracts';
import { deleteInSteps, flag, json, serverNow, type Sql, type TableOf, type Tx } from '@landq/database';
import type { ExpressionBuilder } from 'kysely';
import { z } from 'zod';
import { type Key, query, readAll, readOne, type Tables } from '../query';
import { defineTable } from '../table';

export type AgentKey = Key;

/** A message that has not been fully delivered to an agent. */
const Entry = z.object({
  id: z.string(),
  content: z.string(),
  queuedAt: z.number(),
  turnId: z.string(),
  metadata: MessageMetadata.optional(),
  editing: z.literal(true).optional(),
  requeued: z.literal(true).optional(),
  held: z.literal(true).optional(),
  /** Its row is marked as unheard, and must be unmarked when a process is given it. */
  unheard: z.literal(true).optional(),
  /** The socket whose closing ends its `editing`. */
  editor: z.string().optional(),
  /** The ID of its row in the transcript, once it has one. */
  rowId: z.string().optional(),
});
export type Entry = z.output<typeof Entry>;

const Turn = z.object({
  id: z.string(),
  /** A redelivered turn keeps its ID and gets a new number, so late writers are recognised by the number. */
  n: z.number(),
  entries: z.array(Entry),
  /** The ID that the assistant's row will have. */
  replyId: z.string(),
  questions: z.array(Question),
  /** An agent process has received it. */
  begun: z.boolean(),
  /** It has cut off a turn that a process had received, so that process may still be working. */
  interrupts: z.boolean().optional(),
});
export type Turn = z.output<typeof Turn>;

const Columns = z.object({
  queue: z.string(),
  n: z.number(),
  name: z.string(),
  provider: z.string(),
  /** The hash of the idempotency key that created it. */
  keyHash: z.string().nullable(),
  /** Its message queue. It is one value because it is bounded, and every change sends all of it to clients. */
  entries: json(z.array(Entry)),
  turn: json(Turn).nullable(),
  turnOpenedAt: z.number().nullable(),
  activity: json(z.array(ActivityItem)).nullable(),
  /** The open turn's requests that were put to a person. One stays here until its owner has taken the answer. */
  permissions: json(
    z.array(
      PermissionRequestView.extend({ answer: z.object({ allow: z.boolean(), by: z.string() }).optional() }),
    ),
  ).nullable(),
  /** Rows with unanswered questions, from before the one that `markers` names. */
  earlierQuestions: json(z.array(z.string())).nullable(),
  /** A stopped turn's processes may still run. It is `last` until another turn opens, and `earlier` from then on. */
  stopping: z.enum(['last', 'earlier']).nullable(),
  /** Nobody sees it any more. Its owner removes the row once its processes and its clone are gone. */
  deleted: flag,
  hasHeldMessage: flag,
  /** The person who last wrote to it. */
  askedBy: z.string().nullable(),
  activeAt: z.number().nullable(),
  lastTurn: z.number(),
  lastRow: z.number(),
  markers: json(QuestionMarkers),
  /** Why its message queue is held. */
  error: z.string().nullable(),
  /** How many turns have failed in a row. */
  failures: z.number(),
  /** How many of its requests have failed since one landed or a person wrote to it. */
  rounds: z.number(),
  /** The replica that runs it; see `agent_owners`. */
  owner: z.string().nullable(),
  /** Distinguishes its present clone from one that it left on another host. */
  cloneId: z.string().nullable(),
});
export type AgentRow = z.output<typeof Columns>;

declare module '../query' {
  interface Tables {
    agents: TableOf<
      typeof Columns,
      'lastTurn' | 'lastRow' | 'failures' | 'rounds' | 'deleted' | 'hasHeldMessage'
    >;
  }
}

const table = defineTable('agents', Columns);

const select = (db: Sql, queue: string) =>
  query(db)
    .selectFrom('agents')
    .where((eb) => eb.and({ queue, deleted: false }));

const needsOwner = (eb: ExpressionBuilder<Tables, 'agents'>) =>
  eb('turnOpenedAt', 'is not', null).or('stopping', 'is not', null);

/** The agent belongs to `owner`, or to no replica with a valid lease. */
const isOursOrFree = (owner: string) => (eb: ExpressionBuilder<Tables, 'agents'>) => {
  const validLease = eb
    .selectFrom('agentOwners')
    .select('agentOwners.id')
    .whereRef('agentOwners.id', '=', 'agents.owner')
    .where('agentOwners.leaseUntil', '>', serverNow);
  return eb('owner', '=', owner).or(eb.not(eb.exists(validLease)));
};

export const insertAgent = (
  db: Sql,
  agent: Pick<AgentRow, 'queue' | 'n' | 'name' | 'provider' | 'keyHash'>,
): Promise<void> => table.insert(db, [{ ...agent, entries: [], markers: {} }]);

export const updateAgent = (db: Sql, { queue, n }: AgentKey, changes: Partial<AgentRow>): Promise<void> =>
  table.update(db, { queue, n }, changes);

export const findAgentEvenIfDeleted = (db: Sql, { queue, n }: AgentKey): Promise<AgentRow | undefined> =>
  table.find(db, { queue, n });

/** Removes a deleted agent with its transcript. The row goes last, so that this is done again after a crash. */
export async function purgeAgent(db: Sql, { queue, n }: AgentKey): Promise<void> {
  for (const other of ['agentRows', 'agentReceipts', 'agentReplyPieces'] as const)
    await deleteInSteps(
      query(db)
        .deleteFrom(other)
        .where((eb) => eb.and({ queue, agent: n })),
    );
  await table.delete(db, { queue, n, deleted: true });
}

export const findAgent = (db: Sql, { queue, n }: AgentKey): Promise<AgentRow | undefined> =>
  table.find(db, { queue, n, deleted: false });

export const lockAgentRow = (tx: Tx, { queue, n }: AgentKey): Promise<AgentRow | undefined> =>
  readOne(Columns, select(tx, queue).selectAll().where('n', '=', n).forUpdate());

export const findAgentByKeyHash = (db: Sql, queue: string, keyHash: string): Promise<AgentRow | undefined> =>
  table.find(db, { queue, keyHash, deleted: false });

const Summary = Columns.pick({
  queue: true,
  n: true,
  name: true,
  provider: true,
  turnOpenedAt: true,
  markers: true,
  error: true,
  permissions: true,
  earlierQuestions: true,
  stopping: true,
  hasHeldMessage: true,
  rounds: true,
  activeAt: true,
});
export type AgentSummary = z.output<typeof Summary>;

export const listAgentSummaries = (db: Sql, queue: string): Promise<AgentSummary[]> =>
  readAll(Summary, select(db, queue).select(Summary.keyof().options).orderBy('n'));

const Queued = Columns.pick({ n: true, entries: true });

/** The message queues of the agents with these numbers. */
export async function findEntries(db: Sql, queue: string, numbers: number[]): Promise<Map<number, Entry[]>> {
  if (numbers.length === 0) return new Map();
  const rows = await readAll(Queued, select(db, queue).select(['n', 'entries']).where('n', 'in', numbers));
  return new Map(rows.map(({ n, entries }) => [n, entries]));
}

export async function isTurnOpen(db: Sql, { queue, n }: AgentKey, turn: number): Promise<boolean> {
  const row = await select(db, queue)
    .select('n')
    .where((eb) => eb.and({ n, lastTurn: turn }))
    .where('turnOpenedAt', 'is not', null)
    .executeTakeFirst();
  return row !== undefined;
}

/** The agents that `owner` may run or stop. Those that are stopping come first, then the longest waiting. */
export const listClaimableAgents = (
  db: Sql,
  queues: string[],
  owner: string,
  limit: number,
): Promise<AgentKey[]> =>
  query(db)
    .selectFrom('agents')
    .select(['queue', 'n'])
    .where('queue', 'in', queues)
    .where(needsOwner)
    .where(isOursOrFree(owner))
    .orderBy('turnOpenedAt')
    .limit(limit)
    .execute();

/** Makes `owner` the agent's replica. Returns false if there is nothing to do, or another replica holds it. */
export async function claimAgent(db: Sql, { queue, n }: AgentKey, owner: string): Promise<boolean> {
  const { numUpdatedRows } = await query(db)
    .updateTable('agents')
    .set({ owner })
    .where((eb) => eb.and({ queue, n }))
    .where(needsOwner)
    .where(isOursOrFree(owner))
    .executeTakeFirstOrThrow();
  return numUpdatedRows > 0;
}
