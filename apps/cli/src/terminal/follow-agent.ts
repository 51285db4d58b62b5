import type { RpcClient } from '@landq/client';
import {
  type ActivityItem,
  AGENT_LIMITS,
  type AgentEvent,
  type PermissionRequestView,
  type TranscriptRow,
} from '@landq/contracts';

/** An open socket, and the agent that a command uses it for. */
export interface AgentConnection {
  rpc: RpcClient;
  workspaceId: string;
  agentId: string;
}

/** Waits for an agent's next event and returns it. It throws once the connection has closed. */
export type NextEvent = () => Promise<AgentEvent>;

/** Few rows are new between two events, so a follower reads small pages. */
const FOLLOW_PAGE_SIZE = 10;

/** Returns up to `limit` of the latest rows whose `seq` is greater than `after`, oldest first. */
export async function latestRows(
  rpc: RpcClient,
  agentId: string,
  limit: number,
  after = 0,
): Promise<TranscriptRow[]> {
  const rows: TranscriptRow[] = [];
  let nextToken: string | undefined;
  do {
    const size = Math.min(limit - rows.length, after > 0 ? FOLLOW_PAGE_SIZE : AGENT_LIMITS.pageSize);
    const page = await rpc.call('agent.getConversation', { agentId, limit: size, nextToken });
    rows.unshift(...page.messages);
    nextToken = page.nextToken ?? undefined;
  } while (nextToken && rows.length < limit && Number(rows[0]?.seq) > after);
  return rows.filter(({ seq }) => seq > after);
}

/** Subscribes to an agent's events from now on, and keeps them until they are read. */
export async function subscribeToAgent({ rpc, workspaceId, agentId }: AgentConnection): Promise<NextEvent> {
  const unread: AgentEvent[] = [];
  let wake = (): void => undefined;
  let closedBy: Error | undefined;
  void rpc.closed.then((cause) => {
    closedBy = cause;
    wake();
  });
  await rpc.subscribe({ workspaceId, eventTypes: ['agent:*', 'chat:*', 'turn:*'] }, (event) => {
    if (event.data.agentId === agentId) unread.push(event);
    wake();
  });
  return async () => {
    for (;;) {
      const event = unread.shift();
      if (event) return event;
      if (closedBy) throw closedBy;
      await new Promise<void>((resolve) => (wake = resolve));
    }
  };
}

/** A row of the transcript, an item of the reply `rowId`, whose turn is still running, or the open permission requests. */
export type Followed =
  { row: TranscriptRow } | { rowId: string; item: ActivityItem } | { pending: PermissionRequestView[] };

/**
 * Yields the latest `limit` rows of a transcript, and then each new row and each item of activity as it comes. A last
 * message that the agent has not heard is held back until it has, since a printed line cannot be corrected.
 */
export async function* followAgent(connection: AgentConnection, limit: number): AsyncGenerator<Followed> {
  const { rpc, agentId } = connection;
  const nextEvent = await subscribeToAgent(connection);
  let rows = await latestRows(rpc, agentId, limit);
  let lastSeq = (rows[0]?.seq ?? 1) - 1;
  function* settledRows(): Generator<Followed> {
    for (const row of rows.splice(0, rows.findLastIndex(({ unheard }) => !unheard) + 1)) {
      lastSeq = row.seq;
      yield { row };
    }
  }

  yield* settledRows();
  const { reply } = await rpc.call('agent.getReply', { agentId });
  if (reply) yield* reply.activity.map((item) => ({ rowId: reply.messageId, item }));
  yield { pending: (await rpc.call('agent.get', { agentId })).agent.pendingPermissions };
  for (;;) {
    const { type, data } = await nextEvent();
    if (rows.length > 0 || type === 'agent:message' || type === 'agent:stream:end') {
      rows = await latestRows(rpc, agentId, Infinity, lastSeq);
      yield* settledRows();
    }
    if (type === 'chat:activity') yield { rowId: data.messageId, item: data.item };
    if (type === 'agent:permissions') yield { pending: data.pending };
  }
}
