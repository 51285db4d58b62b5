import type { RpcClient } from '@landq/client';
import { AGENT_LIMITS, type AgentEvent, type TranscriptRow } from '@landq/contracts';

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
  await rpc.subscribe({ workspaceId, eventTypes: ['agent:*', 'chat:*'] }, (event) => {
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

async function waitForNewRow(nextEvent: NextEvent): Promise<void> {
  for (;;) {
    const { type } = await nextEvent();
    if (type === 'agent:message' || type === 'agent:stream:end') return;
  }
}

/** Yields the latest `limit` rows of a transcript, and then each new row as it is stored. */
export async function* followRows(connection: AgentConnection, limit: number): AsyncGenerator<TranscriptRow> {
  const { rpc, agentId } = connection;
  const nextEvent = await subscribeToAgent(connection);
  let lastSeq = 0;
  let rows = await latestRows(rpc, agentId, limit);
  for (;;) {
    for (const row of rows) {
      yield row;
      lastSeq = row.seq;
    }
    await waitForNewRow(nextEvent);
    rows = await latestRows(rpc, agentId, Infinity, lastSeq);
  }
}
