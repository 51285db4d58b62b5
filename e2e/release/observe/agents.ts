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

/** A script that reports a plan, a command and an edit. */
export const WORK = [
  { sessionUpdate: 'plan', entries: [{ content: 'Lower the tax', priority: 'high', status: 'in_progress' }] },
  {
    sessionUpdate: 'tool_call',
    toolCallId: 'run',
    kind: 'execute',
    title: 'ls',
    rawInput: { command: 'ls' },
    rawOutput: 'price.js',
  },
  {
    sessionUpdate: 'tool_call',
    toolCallId: 'edit',
    kind: 'edit',
    title: 'Edit',
    content: [{ type: 'diff', path: 'price.js', oldText: '20\n', newText: '10\n' }],
  },
]
  .map((update) => `report ${JSON.stringify(update)}`)
  .join('\n');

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
  const watched = { eventTypes: ['agent:*', 'chat:*'], workspaceId: 'main' };
  await rpc.subscribe(watched, (event) => events.push(event));
  await call('events.unsubscribe', await call('events.subscribe', watched));
  const { providers } = await call('agent.listProviders', {});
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

  const first = { content: 'hold one', messageId: 'first', messageMetadata: { topic: 'pin' } };
  await call('agent.sendMessage', { agentId, ...first, priority: 'normal' });
  await said('holding one');
  await call('agent.get', { agentId });
  results['agent.list'] = (await rpc.call('agent.list', { workspaceId: 'main' })).agents.map(({ id }) => id);
  const tools = await readMcpTools(site, agentId);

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
  const order = events.map(({ type }) => type).filter((type) => TURN_EVENTS.includes(type));

  // The pin of 0.1.0 has no provider that asks for permission.
  if (providers.includes('asking')) {
    const asking = {
      agentId: (await call('agent.create', { workspaceId: 'main', provider: 'asking' })).agent.id,
    };
    await call('agent.sendMessage', { ...asking, content: `${WORK}\npermit execute npm test` });
    const permissionId = await waitFor(
      'a permission request',
      async () => (await rpc.call('agent.get', asking)).agent.pendingPermissions[0]?.id,
    );
    await call('agent.getReply', asking);
    await call('agent.answerPermission', { ...asking, permissionId, allow: true });
    await said('allow_once');
    await call('agent.rename', { agentId, name: 'renamed' });
    await call('agent.delete', { agentId, cancelRequests: true });
    await waitFor('the deletion to be announced', () => events.some(({ type }) => type === 'agent:deleted'));
  }
  rpc.close();

  return {
    ...results,
    ...(await refusalsOf(site, manifest, Object.keys(results))),
    ...shapesByType(events),
    ...tools,
    'order of events': order,
  };
}
