import type { RpcError } from '@landq/client';
import { type AgentEvent, type RpcMethod, type RpcResults } from '@landq/contracts';
import { waitFor } from '@landq/testing';
import { openRpc } from '../../agents/support';
import type { Facts, Manifest } from '../support/pin';
import type { Site } from '../support/site';
import { readMcpTools } from './mcp';
import { masked, shapesByType } from './shapes';

export const QUESTION = {
  header: 'Store',
  question: 'Which store?',
  options: [{ label: 'MySQL', description: 'The one in use' }, { label: 'Redis' }],
  multiSelect: false,
};

/** The events whose order the protocol promises. Types that are added later may come between them. */
const TURN_EVENTS = [
  'agent:queue:processing',
  'agent:message',
  'agent:stream:end',
  'agent:idle',
  'agent:failed',
];

/** How each method answers each role when it is called with no params. */
async function refusalsOf(site: Site, { secrets }: Manifest, methods: string[]): Promise<Facts> {
  const facts: Facts = {};
  for (const [role, token] of Object.entries(secrets.tokens)) {
    const rpc = await openRpc({ ...site.connection, token });
    for (const method of [...methods, 'agent.unknown']) {
      facts[`${method} as ${role}`] = await rpc.call(method as RpcMethod, {}).then(
        () => 'answered',
        ({ rpcCode, code }: RpcError) => `${rpcCode} ${code}`,
      );
    }
    rpc.close();
  }
  return facts;
}

/** Takes a new agent through every method and event of the protocol, and through both MCP servers. */
export async function readAgentProtocol(site: Site, manifest: Manifest): Promise<Facts> {
  const rpc = await openRpc(site.connection);
  const results: Facts = {};
  async function call<Method extends RpcMethod>(method: Method, params: object): Promise<RpcResults[Method]> {
    const result = await rpc.call(method, params as never);
    results[method] ??= masked(result);
    return result;
  }

  const events: AgentEvent[] = [];
  const watched = { eventTypes: ['agent:*', 'chat:stream:delta'], workspaceId: 'main' };
  await rpc.subscribe(watched, (event) => events.push(event));
  await call('events.unsubscribe', await call('events.subscribe', watched));
  await call('agent.listProviders', {});
  const created = { workspaceId: 'main', provider: 'scripted', name: 'probe', idempotencyKey: 'probe' };
  const agentId = (await call('agent.create', created)).agent.id;
  const said = (start: string): Promise<string> =>
    waitFor(`the agent to say ${start}`, () =>
      events
        .map(({ type, data }) => (type === 'chat:stream:delta' ? data.content : ''))
        .find((text) => text.includes(start)),
    );
  const becomes = (status: string): Promise<RpcResults['agent.get']> =>
    waitFor(`the agent to be ${status}`, async () => {
      const answer = await rpc.call('agent.get', { agentId });
      return answer.agent.status === status && answer;
    });

  const first = { content: 'server\nhold one', messageId: 'first', messageMetadata: { topic: 'pin' } };
  await call('agent.sendMessage', { agentId, ...first, priority: 'normal' });
  await said('holding one');
  await call('agent.get', { agentId });
  results['agent.list'] = (await rpc.call('agent.list', { workspaceId: 'main' })).agents.map(({ id }) => id);
  const tools = await readMcpTools(site, agentId, await said('"command"'));

  const waiting = { agentId, content: 'draft', messageMetadata: { topic: 'pin' } };
  const draft = { agentId, messageId: (await call('agent.queueMessage', waiting)).queuedMessage.id };
  await call('agent.editQueuedMessage', { ...draft, content: 'edited', editing: true });
  await call('agent.getQueue', { agentId });
  await call('agent.removeQueuedMessage', draft);

  const urgent = (await call('agent.queueMessage', { agentId, content: 'hold two' })).queuedMessage;
  await call('agent.sendQueuedMessageNow', { agentId, messageId: urgent.id });
  await said('holding two');
  await call('agent.stop', { agentId });
  await call('agent.sendMessage', { agentId, content: `tool ask_question ${JSON.stringify(QUESTION)}` });
  const messageId = (await becomes('idle')).agent.metadata.pendingQuestionsMessageId;
  await call('agent.getConversation', { agentId, limit: 1 });
  await call('agent.dismissQuestions', { agentId, messageId });
  await becomes('idle');

  await call('agent.sendMessage', { agentId, content: 'refuse three' });
  await becomes('failed');
  site.openGate('three');
  await call('agent.retry', { agentId });
  await becomes('idle');
  rpc.close();

  return {
    ...results,
    ...(await refusalsOf(site, manifest, Object.keys(results))),
    ...shapesByType(events),
    ...tools,
    'order of events': events.map(({ type }) => type).filter((type) => TURN_EVENTS.includes(type)),
  };
}
