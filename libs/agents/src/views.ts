import { agentId, type AgentView, isoTime, type QueuedMessage } from '@landq/contracts';
import type { Sql } from '@landq/database';
import { type AgentSummary, type Entry, listAgentSummaries } from '@landq/storage';

export function agentView(agent: AgentSummary): AgentView {
  const turnInFlight = agent.turnOpenedAt !== null;
  const statusBetweenTurns = agent.error === null ? 'idle' : 'failed';
  return {
    id: agentId(agent.queue, agent.n),
    name: agent.name,
    status: turnInFlight ? 'running' : statusBetweenTurns,
    provider: agent.provider,
    turnInFlight,
    metadata: agent.markers,
    error: agent.error ?? undefined,
  };
}

export const listAgents = async (db: Sql, queue: string): Promise<AgentView[]> =>
  (await listAgentSummaries(db, queue)).map(agentView);

export const entryView = (entry: Entry, position: number): QueuedMessage => ({
  id: entry.id,
  content: entry.content,
  queuedAt: isoTime(entry.queuedAt),
  position,
  turnId: entry.turnId,
  messageMetadata: entry.metadata,
  editing: entry.editing,
  requeuedAfterFailure: entry.requeued,
});

export const queueView = (entries: Entry[]): QueuedMessage[] => entries.map(entryView);
