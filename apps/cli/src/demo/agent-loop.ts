import type { QueueClient } from '@landq/client';
import { describeRow } from '../agent/describe';
import { followRows } from '../agent/follow';
import { openSocket } from '../agent/reach';
import { EXIT } from '../exit';
import { plain } from '../output';

export const AGENTS = `agents:
  providers:
    scripted:
      command: ${JSON.stringify([process.execPath, process.argv[1], 'demo-agent'])}
`;

/** Gives the scripted agent a task, and prints its transcript until it has heard that its work landed. */
export async function showAgentLoop(client: QueueClient, say: (text: string) => void): Promise<void> {
  const rpc = await openSocket(client);
  const workspaceId = client.queue;
  const { agent } = await rpc.call('agent.create', { workspaceId, provider: 'scripted' });
  const agentId = agent.id;
  const failed = new Promise<string>((resolve, reject) => {
    const eventTypes = ['agent:failed'];
    rpc.subscribe({ eventTypes }, ({ data }) => 'error' in data && resolve(data.error)).catch(reject);
  });
  await rpc.call('agent.sendMessage', { agentId, content: 'Lower the tax to 10%, and land it.' });

  let landed = false;
  const shown = followRows({ rpc, workspaceId, agent, agentId }, Infinity, (row) => {
    say(describeRow(row));
    landed ||= row.metadata?.status === 'landed';
    // Any other reply that submits nothing is the end of its script.
    return row.role === 'assistant' && (landed || !JSON.stringify(row).includes('submitted'));
  });
  const error = await Promise.race([shown, failed]);
  if (error) console.error(`landq: ${plain(error)}`);
  if (!landed) process.exitCode = EXIT.fault;
  rpc.close();
}
