import { Readable, Writable } from 'node:stream';
import { agent, type McpServerStdio, ndJsonStream, PROTOCOL_VERSION } from '@agentclientprotocol/sdk';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { commitFiles, type Files, price, priceTestFile } from './shop';

async function land({ command, args, env }: McpServerStdio): Promise<string> {
  const tools = new Client({ name: 'scripted-agent', version: '1' });
  const variables = Object.fromEntries(env.map(({ name, value }) => [name, value]));
  await tools.connect(new StdioClientTransport({ command, args, env: variables }));
  const { content, isError } = await tools
    .callTool({ name: 'land', arguments: {} })
    .finally(() => tools.close());
  const text = content[0]?.type === 'text' ? content[0].text : '';
  if (isError) throw new Error(text);
  return (JSON.parse(text) as { id: string }).id;
}

/** The first attempt forgets to update the test. The agent fixes that only when a message quotes the test's failure. */
async function reply(message: string, server: McpServerStdio): Promise<string> {
  async function submit(subject: string, files: Files): Promise<string> {
    await commitFiles(process.cwd(), subject, files);
    return land(server);
  }
  if (/^Lower the tax/.test(message)) {
    return `I changed price.js and submitted it as ${await submit('Lower the tax', { 'price.js': price('1.1') })}.`;
  }
  const found = /^> .*tax on 100 cents gave (\d+)/m.exec(message)?.[1];
  if (found) {
    const id = await submit('Expect the lower tax', { 'tests/price.js': priceTestFile(Number(found)) });
    return `The test still expects the old rate. I updated it and submitted both commits as ${id}.`;
  }
  return /landed as/.test(message) ? 'Done: the lower tax is on main.' : 'My script has no line for that.';
}

/** Runs an agent that speaks the Agent Client Protocol, and follows a script instead of calling a model. */
export async function runScriptedAgent(): Promise<void> {
  let server: McpServerStdio;
  await agent({ name: 'scripted-agent' })
    .onRequest('initialize', () => ({ protocolVersion: PROTOCOL_VERSION }))
    .onRequest('session/new', ({ params }) => {
      server = params.mcpServers[0] as McpServerStdio;
      return { sessionId: 'demo' };
    })
    .onRequest('session/prompt', async ({ params: { sessionId, prompt }, client }) => {
      const last = prompt.at(-1);
      const text = await reply(last?.type === 'text' ? last.text : '', server);
      await client.notify('session/update', {
        sessionId,
        update: { sessionUpdate: 'agent_message_chunk', content: { type: 'text', text } },
      });
      return { stopReason: 'end_turn' };
    })
    .connect(
      ndJsonStream(
        Writable.toWeb(process.stdout),
        Readable.toWeb(process.stdin) as ReadableStream<Uint8Array>,
      ),
    ).closed;
}
