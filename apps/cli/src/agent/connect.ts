import { type QueueClient, RpcClient } from '@landq/client';
import { agentId, type AgentView, parseAgentId, UserError } from '@landq/contracts';
import { WebSocket } from 'ws';
import { type ClientOptions, connectQueue } from '../connect';
import type { AgentConnection } from '../terminal';

export async function openSocket(client: QueueClient): Promise<RpcClient> {
  // A refused socket does not say why it was refused. An HTTP call throws an error that does.
  return RpcClient.connect(client.connection, WebSocket).catch(async (error: unknown) => {
    await client.read();
    throw error;
  });
}

export async function connectWorkspace(
  options: ClientOptions,
): Promise<{ rpc: RpcClient; workspaceId: string }> {
  const client = await connectQueue(options);
  return { rpc: await openSocket(client), workspaceId: client.queue };
}

export interface ConnectedAgent extends AgentConnection {
  agent: AgentView;
}

/** Finds an agent by its ID, or by its number or name if there is one queue or `--queue` names it. */
export async function connectAgent(given: string, options: ClientOptions): Promise<ConnectedAgent> {
  const { rpc, workspaceId } = await connectWorkspace({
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
