import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import type { Facts } from '../support/pin';
import type { Site } from '../support/site';
import { masked, schemaFacts, shapeOf } from './shapes';

interface ToolServer {
  command: string;
  args: string[];
  env: Record<string, string>;
}

/** Each tool's input and reply. `agentId` must be busy, so that a message to it waits in its queue. */
async function readTools(server: ToolServer, agentId: string): Promise<Facts> {
  const client = new Client({ name: 'pin', version: '1' });
  await client.connect(new StdioClientTransport(server));
  try {
    const facts: Record<string, Facts> = {};
    for (const { name, inputSchema } of (await client.listTools()).tools) {
      facts[name] = { input: schemaFacts(inputSchema, 'input') };
    }

    async function use(name: string, input: Facts): Promise<unknown> {
      const { content, isError = false } = await client.callTool({ name, arguments: input });
      const [{ text }] = content as [{ type: 'text'; text: string }];
      const reply: unknown = text.startsWith('{') ? JSON.parse(text) : text;
      Object.assign(facts[name] ?? {}, { isError, reply: isError ? shapeOf([reply]) : masked(reply) });
      return reply;
    }
    await use('request_status', { requestId: 'main/1' });
    await use('build_log', { build: 1, bytes: 20 });
    await use('land', { ref: 'no-such-branch' });
    await use('send_message', { agentId, content: 'from a tool', messageMetadata: { via: 'mcp' } });
    const { queue } = (await use('get_queue', { agentId })) as { queue: { id: string }[] };
    await use('remove_queued_message', { agentId, messageId: queue[0]?.id });
    return facts;
  } finally {
    await client.close();
  }
}

/** The server that landq offered to the agent's process that started last. */
function lastOffered(site: Site): ToolServer {
  const sent = readFileSync(join(site.gates, 'input'), 'utf8').split('\n');
  const { params } = JSON.parse(String(sent.findLast((line) => line.includes('"session/new"')))) as {
    params: { mcpServers: [Omit<ToolServer, 'env'> & { env: { name: string; value: string }[] }] };
  };
  const [{ command, args, env }] = params.mcpServers;
  return { command, args, env: Object.fromEntries(env.map(({ name, value }) => [name, value])) };
}

/** The tools of a hosted agent, and those of `landq mcp`. */
export async function readMcpTools(site: Site, agentId: string): Promise<Facts> {
  const own = {
    command: process.execPath,
    args: [site.cliFile, 'mcp', '--queue', 'main'],
    env: site.clientEnv,
  };
  return {
    'tools of a hosted agent': await readTools(lastOffered(site), agentId),
    'tools of landq mcp': await readTools(own, agentId),
  };
}
