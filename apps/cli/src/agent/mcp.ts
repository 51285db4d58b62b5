import { once } from 'node:events';
import type { RpcClient } from '@landq/client';
import { serveTools } from '@landq/mcp';
import { type ClientOptions, connectQueue } from '../connect';
import { openSocket } from './reach';

/** The tools act with the user's own token. Its caller is no agent of landq's, so it cannot ask or be written to. */
export async function serveMcp(options: ClientOptions): Promise<void> {
  const client = await connectQueue(options);
  // A socket for each call, so that a restart of landq between two calls goes unnoticed.
  const call: RpcClient['call'] = async (method, params) => {
    const rpc = await openSocket(client);
    return rpc.call(method, params).finally(() => rpc.close());
  };
  serveTools(
    {
      queue: client.queue,
      send: (agentId, content, messageMetadata) =>
        call('agent.sendMessage', { agentId, content, messageMetadata }),
      messages: async (agentId) => (await call('agent.getQueue', { agentId })).queue,
      remove: (agentId, messageId) => call('agent.removeQueuedMessage', { agentId, messageId }),
      land: (ref) => client.submit({ changes: [ref] }),
      request: client.request,
      logTail: async (build, bytes) => (await client.log(build, -bytes)).text,
    },
    process.stdin,
    process.stdout,
  );
  await once(process.stdin, 'end');
}
