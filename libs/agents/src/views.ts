import { type Config, NO_AGENTS } from '@landq/config';
import {
  agentId,
  type AgentView,
  isoTime,
  isoTimeOrNull,
  type PermissionRequestView,
  type QueuedMessage,
  requestId,
} from '@landq/contracts';
import type { Sql } from '@landq/database';
import {
  type AgentRow,
  type AgentSummary,
  type Entry,
  findEntries,
  listAgentRequests,
  listAgentSummaries,
} from '@landq/storage';
import { openQuestionsOf } from './open-questions';

export const pendingPermissionsOf = ({ permissions }: AgentSummary): PermissionRequestView[] =>
  (permissions ?? []).filter(({ answer }) => !answer);

function statusOf({ stopping, turnOpenedAt, error }: AgentSummary): AgentView['status'] {
  if (stopping) return 'stopping';
  if (turnOpenedAt !== null) return 'running';
  return error === null ? 'idle' : 'failed';
}

/** Reads what the views of a queue's agents need, once for all of them, and returns a function that makes a view. */
async function loadViewer(
  db: Sql,
  config: Config,
  queue: string,
): Promise<(agent: AgentSummary, entries: Entry[]) => AgentView> {
  const requests = await listAgentRequests(db, queue);
  return (agent, entries) => {
    const id = agentId(queue, agent.n);
    return {
      id,
      name: agent.name,
      status: statusOf(agent),
      provider: agent.provider,
      turnInFlight: agent.turnOpenedAt !== null,
      metadata: agent.markers,
      error: agent.error ?? undefined,
      openQuestions: openQuestionsOf({ ...agent, entries }),
      pendingPermissions: pendingPermissionsOf(agent),
      hasHeldMessage: agent.hasHeldMessage,
      outOfRounds: agent.rounds >= (config.agents ?? NO_AGENTS).maxRounds,
      requests: requests.filter((request) => request.agentId === id).map(({ n }) => requestId(queue, n)),
      lastActivityAt: isoTimeOrNull(agent.activeAt),
    };
  };
}

export const agentView = async (db: Sql, config: Config, agent: AgentRow): Promise<AgentView> =>
  (await loadViewer(db, config, agent.queue))(agent, agent.entries);

export async function listAgents(db: Sql, config: Config, queue: string): Promise<AgentView[]> {
  const agents = await listAgentSummaries(db, queue);
  // A message queue may be long, and matters here only if it may hold an answer.
  const asking = agents.filter((agent) => openQuestionsOf({ ...agent, entries: [] }).length > 0);
  const entries = await findEntries(
    db,
    queue,
    asking.map(({ n }) => n),
  );
  const viewOf = await loadViewer(db, config, queue);
  return agents.map((agent) => viewOf(agent, entries.get(agent.n) ?? []));
}

export const entryView = (entry: Entry, position: number): QueuedMessage => ({
  id: entry.id,
  content: entry.content,
  queuedAt: isoTime(entry.queuedAt),
  position,
  turnId: entry.turnId,
  messageMetadata: entry.metadata,
  editing: entry.editing,
  requeuedAfterFailure: entry.requeued,
  heldByStop: entry.held,
});

export const queueView = (entries: Entry[]): QueuedMessage[] => entries.map(entryView);
