import {
  agentView,
  createAgent,
  dismissQuestions,
  editQueued,
  finishTurn,
  type Inbox,
  keyOf,
  listAgents,
  onInbox,
  queueMessage,
  queueView,
  readAgent,
  readConversation,
  removeQueued,
  resume,
  sendMessage,
  sendQueuedNow,
} from '@landq/agents';
import type { Actor, RpcMethod, RpcParams, RpcResults } from '@landq/contracts';
import type { Sql } from '@landq/database';
import type { AgentKey } from '@landq/storage';
import type { Context } from '@landq/worker';
import { repositoryNamed } from '../route';
import type { Subscriptions } from './subscriptions';

export interface Call extends Context {
  actor: Actor;
  subscriptions: Subscriptions;
}

interface Method<Params, Result> {
  role: 'read' | 'submit';
  run(params: Params, call: Call): Promise<Result>;
}

function keyIn(call: Call, agentId: string): AgentKey {
  const key = keyOf(agentId);
  repositoryNamed(call, key.queue);
  return key;
}

const reading = <Params, Result>(
  read: (sql: Sql, params: Params, call: Call) => Promise<Result>,
): Method<Params, Result> => ({
  role: 'read',
  run: (params, call) => call.subscriptions.inStep((sql) => read(sql, params, call)),
});

const writing = <Params extends { agentId: string }, Result>(
  write: (inbox: Inbox, params: Params) => Promise<Result>,
): Method<Params, Result> => ({
  role: 'submit',
  run: (params, call) => onInbox(call, keyIn(call, params.agentId), (inbox) => write(inbox, params)),
});

const DONE = { success: true } as const;

export const METHODS: { [Name in RpcMethod]: Method<RpcParams<Name>, RpcResults[Name]> } = {
  'events.subscribe': {
    role: 'read',
    async run({ eventTypes, workspaceId }, call) {
      const covered = workspaceId === undefined ? call.repositories : [repositoryNamed(call, workspaceId)];
      const queues = covered.map(({ queue }) => queue);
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
  'agent.get': reading(async (sql, { agentId }, call) => ({
    agent: agentView(await readAgent(sql, keyIn(call, agentId))),
  })),
  'agent.list': reading(async (sql, { workspaceId }, call) => ({
    agents: await listAgents(sql, repositoryNamed(call, workspaceId).queue),
  })),
  'agent.getQueue': reading(async (sql, { agentId }, call) => ({
    ...DONE,
    queue: queueView((await readAgent(sql, keyIn(call, agentId))).entries),
  })),
  'agent.getConversation': reading(async (sql, params, call) =>
    readConversation(sql, await readAgent(sql, keyIn(call, params.agentId)), params),
  ),

  'agent.create': {
    role: 'submit',
    async run(params, call) {
      repositoryNamed(call, params.workspaceId);
      return { agent: agentView(await call.db.transaction((tx) => createAgent(tx, call, params))) };
    },
  },
  'agent.sendMessage': writing((inbox, params) => sendMessage(inbox, params)),
  'agent.queueMessage': writing((inbox, params) => queueMessage(inbox, params)),
  'agent.sendQueuedMessageNow': writing((inbox, { messageId }) => sendQueuedNow(inbox, messageId)),
  'agent.editQueuedMessage': writing(async (inbox, { messageId, content, editing }) => ({
    ...DONE,
    queuedMessage: await editQueued(inbox, messageId, content, editing),
  })),
  'agent.removeQueuedMessage': writing(async (inbox, { messageId }) => {
    await removeQueued(inbox, messageId);
    return DONE;
  }),
  'agent.stop': writing(async (inbox) => {
    if (inbox.agent.turn) await finishTurn(inbox, inbox.agent.turn, 'cancelled');
    return DONE;
  }),
  'agent.retry': writing(async (inbox) => {
    inbox.agent.failures = 0;
    await resume(inbox);
    return DONE;
  }),
  'agent.dismissQuestions': writing(async (inbox, { messageId }) => {
    await dismissQuestions(inbox, messageId);
    return { ...DONE, dismissedQuestionsMessageId: messageId };
  }),
};
