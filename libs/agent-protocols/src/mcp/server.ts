import type { Readable, Writable } from 'node:stream';
import { messageOf } from '@landq/faults';
import { type CallToolResult, McpServer, type ServerContext } from '@modelcontextprotocol/server';
import { serveStdio, StdioServerTransport } from '@modelcontextprotocol/server/stdio';
import { z } from 'zod';
import type { AddTool, Call } from './add-tool';
import type { Backend } from './backend';
import { addLandingTools } from './landing-tools';
import { addMessageTools } from './message-tools';
import { addTryTools } from './try-tools';

function callOf({ _meta, signal, notify }: ServerContext['mcpReq']): Call {
  const progressToken = _meta?.progressToken;
  let progress = 0;
  return {
    signal,
    async report(message) {
      if (progressToken === undefined) return;
      await notify({
        method: 'notifications/progress',
        params: { progressToken, progress: ++progress, message },
      });
    },
  };
}

function serverFor(backend: Backend): McpServer {
  const server = new McpServer({ name: 'landq', version: '1' });
  const add: AddTool = (name, description, shape, run) => {
    const inputSchema: z.ZodType = z.object(shape);
    server.registerTool(
      name,
      { description, inputSchema },
      async (input, { mcpReq }): Promise<CallToolResult> => {
        try {
          const result = await run(input as Parameters<typeof run>[0], callOf(mcpReq));
          return {
            content: [{ type: 'text', text: typeof result === 'string' ? result : JSON.stringify(result) }],
          };
        } catch (error) {
          return { isError: true, content: [{ type: 'text', text: messageOf(error) }] };
        }
      },
    );
  };
  addMessageTools(add, backend);
  addLandingTools(add, backend);
  addTryTools(add, backend);
  return server;
}

/** Serves landq's MCP tools until `input` ends. */
export function serveTools(backend: Backend, input: Readable, output: Writable): void {
  serveStdio(() => serverFor(backend), { transport: new StdioServerTransport(input, output) });
}
