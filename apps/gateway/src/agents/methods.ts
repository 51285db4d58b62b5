import { type Caller, roleIn } from '@landq/access';
import {
  agentKeyOf,
  agentView,
  createAgent,
  dismissQuestions,
  editQueued,
  finishTurn,
  listAgents,
  type LockedAgent,
  queueMessage,
  queueView,
  readAgent,
  readConversation,
  removeQueued,
  resume,
  sendMessage,
  sendQueuedNow,
  withAgentLock,
} from '@landq/agents';
import type { Actor, RpcMethod, RpcParams, RpcResults } from '@landq/contracts';
import type { Sql } from '@landq/database';
import type { AgentKey } from '@landq/storage';
import type { Context } from '@landq/worker';
import { repositoryNamed } from '../route';
import type { Subscriptions } from './subscriptions';

export interface Call extends Context {
  caller: Caller;
  actor: Actor;
  subscriptions: Subscriptions;
}

interface Method<Params, Result> {
  role: 'read' | 'submit';
  run(params: Params, call: Call): Promise<Result>;
}

function knownAgentKey(call: Call, agentId: string): AgentKey {
  const key = agentKeyOf(agentId);
  repositoryNamed(call, key.queue);
  return key;
}

const readMethod = <Params, Result>(
  read: (sql: Sql, params: Params, call: Call) => Promise<Result>,
): Method<Params, Result> => ({
  role: 'read',
  run: (params, call) => call.subscriptions.readInEventOrder((sql) => read(sql, params, call)),
});

const writeMethod = <Params extends { agentId: string }, Result>(
  write: (locked: LockedAgent, params: Params) => Promise<Result>,
): Method<Params, Result> => ({
  role: 'submit',
  run: (params, call) =>
    withAgentLock(call, knownAgentKey(call, params.agentId), (locked) => write(locked, params)),
});

const DONE = { success: true } as const;

export const METHODS: { [Name in RpcMethod]: Method<RpcParams<Name>, RpcResults[Name]> } = {
  'events.subscribe': {
    role: 'read',
    async run({ eventTypes, workspaceId }, call) {
      const covered = workspaceId === undefined ? call.repositories : [repositoryNamed(call, workspaceId)];
      const queues = covered.map(({ queue }) => queue).filter((queue) => roleIn(call.caller, queue));
      return { subscriptionId: await call.subscriptions.add(eventTypes, queues) };
    },
  },
  'events.unsubscribe': {
    role: 'read',
    run: async ({ subscriptionId }, { subscriptions }) => ({ success: subscriptions.remove(subscriptionId) }),
  },

  'agent.listProviders': {
    role: 'read',
    run: async (_, { config }) => ({ providers: Object.keys(config.agents?.providers ?? {}) }),
  },
  'agent.get': readMethod(async (sql, { agentId }, call) => ({
    agent: agentView(await readAgent(sql, knownAgentKey(call, agentId))),
  })),
  'agent.list': readMethod(async (sql, { workspaceId }, call) => ({
    agents: await listAgents(sql, repositoryNamed(call, workspaceId).queue),
  })),
  'agent.getQueue': readMethod(async (sql, { agentId }, call) => ({
    ...DONE,
    queue: queueView((await readAgent(sql, knownAgentKey(call, agentId))).entries),
  })),
  'agent.getConversation': readMethod(async (sql, params, call) =>
    readConversation(sql, await readAgent(sql, knownAgentKey(call, params.agentId)), params),
  ),

  'agent.create': {
    role: 'submit',
    async run(params, call) {
      repositoryNamed(call, params.workspaceId);
      return { agent: agentView(await call.db.transaction((tx) => createAgent(tx, call, params))) };
    },
  },
  'agent.sendMessage': writeMethod((locked, params) => sendMessage(locked, params)),
  'agent.queueMessage': writeMethod((locked, params) => queueMessage(locked, params)),
  'agent.sendQueuedMessageNow': writeMethod((locked, { messageId }) => sendQueuedNow(locked, messageId)),
  'agent.editQueuedMessage': writeMethod(async (locked, { messageId, content, editing }) => ({
    ...DONE,
    queuedMessage: await editQueued(locked, messageId, content, editing),
  })),
  'agent.removeQueuedMessage': writeMethod(async (locked, { messageId }) => {
    await removeQueued(locked, messageId);
    return DONE;
  }),
  'agent.stop': writeMethod(async (locked) => {
    if (locked.agent.turn) await finishTurn(locked, locked.agent.turn, 'cancelled');
    return DONE;
  }),
  'agent.retry': writeMethod(async (locked) => {
    locked.agent.failures = 0;
    await resume(locked);
    return DONE;
  }),
  'agent.dismissQuestions': writeMethod(async (locked, { messageId }) => {
    await dismissQuestions(locked, messageId);
    return { ...DONE, dismissedQuestionsMessageId: messageId };
  }),
};
