import { once } from 'node:events';
import { serveTools } from '@landq/agent-protocols';
import { AccessClient, type RpcClient } from '@landq/client';
import { type ClientOptions, connectQueue } from '../connect';
import { openSocket } from './connect';

/**
 * Serves the MCP tools with the user's own token. The caller is not an agent that landq runs,
 * so it cannot ask questions or receive messages.
 */
export async function serveMcp(options: ClientOptions): Promise<void> {
  const client = await connectQueue(options);
  // Each call opens its own socket, so the tools keep working after landq restarts.
  const call: RpcClient['call'] = async (method, params) => {
    const rpc = await openSocket(client);
    return rpc.call(method, params).finally(() => rpc.close());
  };
  serveTools(
    {
      queue: client.queue,
      withToken: {
        cancel: client.cancel,
        retry: client.retry,
        try: client.try,
        async ownRequests(limit) {
          const { name } = await new AccessClient(client.connection).caller();
          return (await client.requests({ author: name, limit })).items;
        },
      },
      send: (agentId, content, messageMetadata) =>
        call('agent.sendMessage', { agentId, content, messageMetadata }),
      messages: async (agentId) => (await call('agent.getQueue', { agentId })).queue,
      remove: (agentId, messageId) => call('agent.removeQueuedMessage', { agentId, messageId }),
      land: (ref) => client.submit({ changes: [ref] }),
      request: client.request,
      submitTry: (ref) => client.submitTry([ref]),
      logTail: async (build, bytes) => (await client.log(build, -bytes)).text,
    },
    process.stdin,
    process.stdout,
  );
  await once(process.stdin, 'end');
}
