import { type Caller, roleIn } from '@landq/access';
import {
  agentKeyOf,
  agentView,
  answerPermission,
  createAgent,
  deleteAgent,
  dismissQuestions,
  editQueued,
  listAgents,
  type LockedAgent,
  queueMessage,
  queueView,
  readAgent,
  readConversation,
  removeQueued,
  renameAgent,
  retryHeld,
  sendMessage,
  sendQueuedNow,
  stopTurn,
  withAgentLock,
} from '@landq/agents';
import {
  type Actor,
  requestNumberOf,
  type RpcMethod,
  type RpcParams,
  type RpcResults,
} from '@landq/contracts';
import type { Sql } from '@landq/database';
import { cancel } from '@landq/queue';
import { type AgentKey, readOpenReply } from '@landq/storage';
import type { Context } from '@landq/worker';
import { queueNamed } from '../route';
import type { Subscriptions } from './subscriptions';

export interface Call extends Context {
  caller: Caller;
  actor: Actor;
  subscriptions: Subscriptions;
  /** The socket's ID, and the agents in whose queues it has edits to release when it closes. */
  editor: { id: string; agents: Set<string> };
}

interface Method<Params, Result> {
  role: 'read' | 'submit';
  run(params: Params, call: Call): Promise<Result>;
}

function knownAgentKey(call: Call, agentId: string): AgentKey {
  const key = agentKeyOf(agentId);
  queueNamed(call, key.queue);
  return key;
}

const readMethod = <Params, Result>(
  read: (sql: Sql, params: Params, call: Call) => Promise<Result>,
): Method<Params, Result> => ({
  role: 'read',
  run: (params, call) => call.subscriptions.readInEventOrder((sql) => read(sql, params, call)),
});

const writeMethod = <Params extends { agentId: string }, Result>(
  write: (locked: LockedAgent, params: Params, call: Call) => Promise<Result>,
): Method<Params, Result> => ({
  role: 'submit',
  run: (params, call) =>
    withAgentLock(call, knownAgentKey(call, params.agentId), (locked) => write(locked, params, call)),
});

const DONE = { success: true } as const;

/** A write that answers only that it is done. */
const plainWrite = <Params extends { agentId: string }>(
  write: (locked: LockedAgent, params: Params) => unknown,
): Method<Params, typeof DONE> =>
  writeMethod(async (locked, params) => {
    await write(locked, params);
    return DONE;
  });

export const METHODS: { [Name in RpcMethod]: Method<RpcParams<Name>, RpcResults[Name]> } = {
  'events.subscribe': {
    role: 'read',
    async run({ eventTypes, workspaceId }, call) {
      const covered = workspaceId === undefined ? call.queueContexts : [queueNamed(call, workspaceId)];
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
    agent: await agentView(sql, call.config, await readAgent(sql, knownAgentKey(call, agentId))),
  })),
  'agent.list': readMethod(async (sql, { workspaceId }, call) => ({
    agents: await listAgents(sql, call.config, queueNamed(call, workspaceId).queue),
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
      queueNamed(call, params.workspaceId);
      const created = await call.db.transaction((tx) => createAgent(tx, call, params));
      return { agent: await agentView(call.db, call.config, created) };
    },
  },
  'agent.sendMessage': writeMethod((locked, params) => sendMessage(locked, params)),
  'agent.queueMessage': writeMethod((locked, params) => queueMessage(locked, params)),
  'agent.sendQueuedMessageNow': writeMethod((locked, { messageId }) => sendQueuedNow(locked, messageId)),
  'agent.editQueuedMessage': writeMethod(
    async (locked, { agentId, messageId, releaseOnClose, ...edit }, { editor }) => {
      if (releaseOnClose) editor.agents.add(agentId);
      const holder = releaseOnClose ? editor.id : undefined;
      return { ...DONE, queuedMessage: await editQueued(locked, messageId, { ...edit, editor: holder }) };
    },
  ),
  'agent.removeQueuedMessage': plainWrite((locked, { messageId }) => removeQueued(locked, messageId)),
  'agent.stop': plainWrite((locked) => stopTurn(locked)),
  'agent.retry': plainWrite((locked, params) => retryHeld(locked, params)),
  'agent.dismissQuestions': writeMethod(async (locked, { messageId }) => {
    await dismissQuestions(locked, messageId);
    return { ...DONE, dismissedQuestionsMessageId: messageId };
  }),
  'agent.getReply': readMethod(async (sql, { agentId }, call) => {
    const key = knownAgentKey(call, agentId);
    const { turn, activity } = await readAgent(sql, key);
    if (!turn) return { reply: null };
    return {
      reply: { messageId: turn.replyId, content: await readOpenReply(sql, key), activity: activity ?? [] },
    };
  }),
  'agent.answerPermission': plainWrite((locked, { permissionId, allow }) =>
    answerPermission(locked, permissionId, allow),
  ),
  'agent.rename': writeMethod(async (locked, { name }, { config }) => {
    await renameAgent(locked, name);
    return { ...DONE, agent: await agentView(locked.tx, config, locked.agent) };
  }),
  'agent.delete': {
    role: 'submit',
    async run({ agentId, cancelRequests }, call) {
      const key = knownAgentKey(call, agentId);
      const { requests } = await withAgentLock(call, key, (locked) => {
        deleteAgent(locked);
        return agentView(locked.tx, call.config, locked.agent);
      });
      const queueContext = call.contextOf(key.queue);
      for (const id of cancelRequests ? requests : [])
        await cancel(queueContext, Number(requestNumberOf(id)), call.actor.id, 'its agent was deleted');
      const fate = cancelRequests
        ? 'cancelled, unless a push was under way'
        : 'still in the queue, and may land';
      return {
        ...DONE,
        requests,
        note:
          requests.length === 0
            ? 'It had no request in flight.'
            : `${requests.join(', ')} ${requests.length === 1 ? 'is' : 'are'} ${fate}.`,
      };
    },
  },
};
