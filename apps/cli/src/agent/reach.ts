import { type QueueClient, RpcClient } from '@landq/client';
import { agentId, type AgentView, parseAgentId, UserError } from '@landq/contracts';
import { WebSocket } from 'ws';
import { type ClientOptions, connectQueue } from '../connect';

export async function openSocket(client: QueueClient): Promise<RpcClient> {
  // A socket that is refused does not say why, and the HTTP API does.
  return RpcClient.open(client.connection, WebSocket).catch(async (error: unknown) => {
    await client.read();
    throw error;
  });
}

export async function reachQueue(options: ClientOptions): Promise<{ rpc: RpcClient; workspaceId: string }> {
  const client = await connectQueue(options);
  return { rpc: await openSocket(client), workspaceId: client.queue };
}

export interface Reached {
  rpc: RpcClient;
  workspaceId: string;
  agent: AgentView;
  agentId: string;
}

/** Finds an agent by its ID, or by its number or name where the queue is clear. */
export async function reachAgent(given: string, options: ClientOptions): Promise<Reached> {
  const { rpc, workspaceId } = await reachQueue({
    ...options,
    queue: parseAgentId(given)?.queue ?? options.queue,
  });
  const { agents } = await rpc.call('agent.list', { workspaceId });
  const byId = agents.filter(({ id }) => id === given || id === agentId(workspaceId, Number(given)));
  const found = byId.length > 0 ? byId : agents.filter(({ name }) => name === given);
  const [agent] = found;
  if (agent && found.length === 1) return { rpc, workspaceId, agent, agentId: agent.id };
  throw new UserError(
    'which-agent',
    agent
      ? `Several agents are named ${JSON.stringify(given)}: ${found.map(({ id }) => id).join(', ')}.`
      : `The queue ${workspaceId} has no agent ${JSON.stringify(given)}. \`landq agent list\` shows them.`,
  );
}
