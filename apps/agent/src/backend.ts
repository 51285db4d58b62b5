import type { Backend } from '@landq/agent-protocols';
import {
  agentKeyOf,
  askQuestion,
  queueView,
  readAgent,
  removeQueued,
  sendMessage,
  withAgentLock,
  withAgentLockIn,
} from '@landq/agents';
import { type Actor, Question, requestId, UserError } from '@landq/contracts';
import type { Tx } from '@landq/database';
import { fullRequestView } from '@landq/queue';
import { readBuildLog } from '@landq/runs';
import { type AgentKey, findBuild, findJobs, findRequest, isTurnOpen } from '@landq/storage';
import type { Context } from '@landq/worker';
import pLimit from 'p-limit';
import type { AgentClone } from './agent-clone';
import { landCommit, type Landing, tryCommit } from './land';
import { maskJson } from './masking';
import type { RunningTurn } from './running-turn';

const turnEnded = (): UserError =>
  new UserError('wrong-state', 'Your turn has been stopped or has ended, so landq did nothing.');

/**
 * Implements a hosted agent's MCP tools. They can reach only its own merge queue and that queue's agents, and only
 * while the turn that the process is working on is open.
 */
export function backendFor(
  context: Context & { actor: Actor },
  key: AgentKey,
  clone: AgentClone,
  currentTurn: () => RunningTurn | undefined,
): Backend {
  const { db, actor } = context;
  const { queue } = key;
  const onePushAtATime = pLimit(1);
  function agentInQueue(id: string): AgentKey {
    const key = agentKeyOf(id);
    if (key.queue !== queue) throw new UserError('forbidden', `You can reach only the agents of ${queue}.`);
    return key;
  }

  /** Wraps a tool so that it is refused outside an open turn. */
  const inTurn =
    <Args extends unknown[], Result>(tool: (running: RunningTurn, ...args: Args) => Promise<Result>) =>
    async (...args: Args): Promise<Result> => {
      const running = currentTurn();
      if (!running || !(await isTurnOpen(db, key, running.turn.n))) throw turnEnded();
      return tool(running, ...args);
    };

  /** With the agent's lock held until the commit, a stop comes wholly before or wholly after the caller's changes. */
  const holdOpen = (tx: Tx, { turn }: RunningTurn): Promise<string> =>
    withAgentLockIn(tx, context, key, ({ agent }) => {
      if (agent.turn?.n !== turn.n) throw turnEnded();
      return agent.name;
    });

  const landingOf = (running: RunningTurn, ref: string): Landing => ({
    ref,
    mask: running.session.mask,
    holdTurnOpen: (tx) => holdOpen(tx, running),
  });

  return {
    queue,
    self: {
      id: actor.id,
      ask: inTurn(async (running, asked) => {
        // Masking a short secret makes a text longer, which may take it over its limit.
        const question = Question.parse(maskJson(running.session.mask, asked));
        if (!(await running.whileOpen((locked, turn) => askQuestion(locked, turn, question))))
          throw turnEnded();
      }),
    },
    send: inTurn((running, to, content, messageMetadata) =>
      db.transaction(async (tx) => {
        const from = { id: actor.id, name: await holdOpen(tx, running) };
        const { mask } = running.session;
        const message = {
          content: mask.text(content),
          messageMetadata: maskJson(mask, messageMetadata),
          from,
        };
        return withAgentLockIn(tx, context, agentInQueue(to), (locked) => sendMessage(locked, message));
      }),
    ),
    messages: inTurn(async (_, id) => queueView((await readAgent(db, agentInQueue(id))).entries)),
    remove: inTurn((_, id, messageId) =>
      withAgentLock(context, agentInQueue(id), (locked) => removeQueued(locked, messageId)),
    ),
    land: inTurn((running, ref, pull) =>
      onePushAtATime(() => landCommit(context, key, clone, { ...landingOf(running, ref), pull })),
    ),
    submitTry: inTurn((running, ref) =>
      onePushAtATime(() => tryCommit(context, key, clone, landingOf(running, ref))),
    ),
    request: inTurn(async (_, n) => {
      const request = await findRequest(db, queue, n);
      if (!request) throw new UserError('not-found', `There is no request ${requestId(queue, n)}.`);
      return fullRequestView(context.contextOf(queue), request);
    }),
    logTail: inTurn(async (_, build, bytes) => {
      const found = await findBuild(db, queue, build);
      if (!found) throw new UserError('not-found', `There is no build ${build}.`);
      return (await readBuildLog(db, { build: found, jobs: await findJobs(db, queue, found.jobs) }, -bytes))
        .text;
    }),
  };
}
