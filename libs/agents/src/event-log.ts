import { type Actor, AGENT_CHANNELS, type AgentEvent, type AgentEventBody, isoTime } from '@landq/contracts';
import type { Sql, Tx } from '@landq/database';
import { notify } from '@landq/platform-publish';
import { agentEvents } from './tables';

/** The counter stays locked until the commit, so the log has no gaps and is in commit order. Call it last. */
export async function appendEvents(
  tx: Tx,
  queue: string,
  actor: Actor,
  bodies: AgentEventBody[],
): Promise<void> {
  if (bodies.length === 0) return;
  const { insertId: last } = await tx.run(
    'UPDATE agent_counters SET last_event = LAST_INSERT_ID(last_event + ?) WHERE queue = ?',
    [bodies.length, queue],
  );
  const first = last - bodies.length + 1;
  const createdAt = Date.now();
  await agentEvents.insert(
    tx,
    ...bodies.map((body, at) => ({ queue, seq: first + at, body, actor, createdAt })),
  );
  notify(tx, AGENT_CHANNELS.events, queue);
}

/** The number of each queue's latest event. */
export async function logHeads(sql: Sql, queues: string[]): Promise<Map<string, number>> {
  const heads = new Map(queues.map((queue) => [queue, 0]));
  if (queues.length === 0) return heads;
  const rows = await sql.rows<{ queue: string; head: number }>(
    'SELECT queue, last_event AS head FROM agent_counters WHERE queue IN (?)',
    [queues],
  );
  for (const { queue, head } of rows) heads.set(queue, head);
  return heads;
}

/** The events with numbers in `after + 1 .. upTo`. An event's ID is its number. */
export async function readEvents(
  sql: Sql,
  queue: string,
  after: number,
  upTo: number,
): Promise<AgentEvent[]> {
  const rows = await agentEvents.select(sql, 'WHERE queue = ? AND seq > ? AND seq <= ? ORDER BY seq', [
    queue,
    after,
    upTo,
  ]);
  return rows.map(({ seq, body, actor, createdAt }) => ({
    ...body,
    workspaceId: queue,
    id: String(seq),
    timestamp: isoTime(createdAt),
    actor,
  }));
}
