import { keyOf, onInbox, queueView, readAgent, removeQueued, sendMessage } from '@landq/agents';
import { type Actor, type Question, requestId, UserError } from '@landq/contracts';
import type { Backend } from '@landq/mcp';
import { fullRequestView } from '@landq/queue';
import { readLog } from '@landq/runs';
import { type AgentKey, type AgentRow, findBuild, findRequest } from '@landq/storage';
import type { Context } from '@landq/worker';
import pLimit from 'p-limit';
import { landCommit } from './land';
import type { Workspace } from './workspace';

/** What a hosted agent's tools do. They reach its own merge queue and that queue's agents, and nothing else. */
export function backendFor(
  context: Context & { actor: Actor },
  { queue, name }: AgentRow,
  workspace: Workspace,
  ask: (question: Question) => Promise<void>,
): Backend {
  const { db, actor } = context;
  const oneLandAtATime = pLimit(1);
  function neighbour(id: string): AgentKey {
    const key = keyOf(id);
    if (key.queue !== queue) throw new UserError('forbidden', `You can reach only the agents of ${queue}.`);
    return key;
  }

  return {
    queue,
    self: { id: actor.id, ask },
    send: (to, content, messageMetadata) =>
      onInbox(context, neighbour(to), (inbox) =>
        sendMessage(inbox, { content, messageMetadata, from: { id: actor.id, name } }),
      ),
    messages: async (id) => queueView((await readAgent(db, neighbour(id))).entries),
    remove: (id, messageId) => onInbox(context, neighbour(id), (inbox) => removeQueued(inbox, messageId)),
    land: (ref) => oneLandAtATime(() => landCommit(context, keyOf(actor.id), workspace, ref)),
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
