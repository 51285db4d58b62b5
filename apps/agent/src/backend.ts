import { agentKeyOf, queueView, readAgent, removeQueued, sendMessage, withAgentLock } from '@landq/agents';
import { type Actor, type Question, requestId, UserError } from '@landq/contracts';
import type { Backend } from '@landq/mcp';
import { fullRequestView } from '@landq/queue';
import { readLog } from '@landq/runs';
import { type AgentKey, type AgentRow, findBuild, findRequest } from '@landq/storage';
import type { Context } from '@landq/worker';
import pLimit from 'p-limit';
import { landCommit } from './land';
import type { Workspace } from './workspace';

/** Implements a hosted agent's MCP tools. They can reach only its own merge queue and that queue's agents. */
export function backendFor(
  context: Context & { actor: Actor },
  { queue, name }: AgentRow,
  workspace: Workspace,
  ask: (question: Question) => Promise<void>,
): Backend {
  const { db, actor } = context;
  const oneLandAtATime = pLimit(1);
  function agentInQueue(id: string): AgentKey {
    const key = agentKeyOf(id);
    if (key.queue !== queue) throw new UserError('forbidden', `You can reach only the agents of ${queue}.`);
    return key;
  }

  return {
    queue,
    self: { id: actor.id, ask },
    send: (to, content, messageMetadata) =>
      withAgentLock(context, agentInQueue(to), (locked) =>
        sendMessage(locked, { content, messageMetadata, from: { id: actor.id, name } }),
      ),
    messages: async (id) => queueView((await readAgent(db, agentInQueue(id))).entries),
    remove: (id, messageId) =>
      withAgentLock(context, agentInQueue(id), (locked) => removeQueued(locked, messageId)),
    land: (ref) => oneLandAtATime(() => landCommit(context, agentKeyOf(actor.id), workspace, ref)),
    async request(n) {
      const request = await findRequest(db, queue, n);
      if (!request) throw new UserError('not-found', `There is no request ${requestId(queue, n)}.`);
      return fullRequestView(context.repository(queue), request);
    },
    async logTail(build, bytes) {
      if (!(await findBuild(db, queue, build)))
        throw new UserError('not-found', `There is no build ${build}.`);
      return (await readLog(db, { kind: 'build', queue, n: build }, -bytes)).text;
    },
  };
}
