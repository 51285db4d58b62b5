import { type QueueClient, RpcClient } from '@landq/client';
import { WebSocket } from 'ws';
import { describeRow, EXIT, followAgent, sanitize } from '../terminal';

export const AGENTS_CONFIG = `agents:
  providers:
    scripted:
      command: ${JSON.stringify([process.execPath, process.argv[1], 'demo-agent'])}
`;

/** Gives the scripted agent a task, and prints its transcript until it is told that its work landed. */
export async function showAgentLoop(client: QueueClient, say: (text: string) => void): Promise<void> {
  const rpc = await RpcClient.connect(client.connection, WebSocket);
  const workspaceId = client.queue;
  const { agent } = await rpc.call('agent.create', { workspaceId, provider: 'scripted' });
  const agentId = agent.id;
  const failed = new Promise<string>((resolve, reject) => {
    const eventTypes = ['agent:failed'];
    rpc.subscribe({ eventTypes }, ({ data }) => 'error' in data && resolve(data.error)).catch(reject);
  });
  await rpc.call('agent.sendMessage', { agentId, content: 'Lower the tax to 10%, and land it.' });

  let landed = false;
  async function printTranscript(): Promise<void> {
    for await (const followed of followAgent({ rpc, workspaceId, agentId }, Infinity)) {
      if (!('row' in followed)) continue;
      const { row } = followed;
      say(describeRow(row));
      landed ||= row.metadata?.status === 'landed';
      // The script is over when the agent replies to the landing, or replies without submitting anything.
      if (row.role === 'assistant' && (landed || !JSON.stringify(row).includes('submitted'))) return;
    }
  }
  const error = await Promise.race([printTranscript(), failed]);
  if (error) console.error(`landq: ${sanitize(error)}`);
  if (!landed) process.exitCode = EXIT.fault;
  // Its clone is not in the demo's folder, and would outlive the demo.
  await rpc.call('agent.delete', { agentId });
  rpc.close();
}
