import { type Actor, AGENT_CHANNELS, type AgentEvent, type AgentEventBody, isoTime } from '@landq/contracts';
import type { Sql, Tx } from '@landq/database';
import { notify } from '@landq/platform-publish';
import { advanceAgentCounter, insertAgentEvents, listAgentEvents } from '@landq/storage';

/**
 * Appends events to the queue's log. The counter's row stays locked until the commit, so the log has no gaps
 * and is in commit order. Call this last in a transaction, since all of the queue's agents share that lock.
 */
export async function appendEvents(
  tx: Tx,
  queue: string,
  actor: Actor,
  bodies: AgentEventBody[],
): Promise<void> {
  if (bodies.length === 0) return;
  const last = await advanceAgentCounter(tx, queue, 'lastEvent', bodies.length);
  const first = last - bodies.length + 1;
  const createdAt = Date.now();
  await insertAgentEvents(
    tx,
    bodies.map((body, at) => ({ queue, seq: first + at, body, actor, createdAt })),
  );
  notify(tx, AGENT_CHANNELS.events, queue);
}

/** Returns the events with numbers from `after + 1` to `upTo`. An event's ID is its number. */
export async function readEvents(db: Sql, queue: string, after: number, upTo: number): Promise<AgentEvent[]> {
  const rows = await listAgentEvents(db, queue, after, upTo);
  return rows.map(({ seq, body, actor, createdAt }) => ({
    ...body,
    workspaceId: queue,
    id: String(seq),
    timestamp: isoTime(createdAt),
    actor,
  }));
}
