import { readAgent } from '@landq/agents';
import { NO_AGENTS } from '@landq/config';
import { agentId, type RequestView, shortSha, type TryView, UserError } from '@landq/contracts';
import type { Tx } from '@landq/database';
import { needsPull, requireMayMerge, sharesAccounts, submit, submitTry } from '@landq/intake';
import type { Mask } from '@landq/processes';
import { fetchTip, fullRefsOf, fullRequestView, hasForge, readRemote, tryView } from '@landq/queue';
import {
  type AgentKey,
  type AgentRow,
  listAgentChanges,
  listOpenTries,
  type LockedQueue,
} from '@landq/storage';
import type { Context, QueueContext } from '@landq/worker';
import { branchPrefix, pushBranch } from './branches';
import { maskCommitMessages } from './masking';
import { openPullsOf, pushAsPull } from './pulls';
import type { AgentClone } from './agent-clone';

export interface Landing {
  ref: string;
  pull?: number;
  mask: Mask;
  /** It throws if the turn has ended, and otherwise keeps it from being stopped until `tx` commits. */
  holdTurnOpen(tx: Tx): Promise<unknown>;
}

/** Deletes the agent's branches among `refs` that no request in flight, open try or open pull request needs. */
export async function removeEndedBranches(context: Context, agent: AgentRow, refs: string[]): Promise<void> {
  const queueContext = context.contextOf(agent.queue);
  const { db, queue, remote } = queueContext;
  const own = refs.filter((ref) => ref.startsWith(branchPrefix(agent)));
  if (own.length === 0) return;
  const open = [
    ...(await listAgentChanges(db, queue, agentId(queue, agent.n))),
    ...(await listOpenTries(db, queue)),
  ];
  const pulls = hasForge(queueContext) ? await openPullsOf(queueContext, agent) : [];
  const inUse = [
    ...fullRefsOf(open.flatMap(({ changes }) => changes)),
    ...pulls.map(({ branch }) => `refs/heads/${branch}`),
  ];
  const unused = own.filter((ref) => !inUse.includes(ref));
  if (unused.length === 0) return;
  await remote.deleteRefs(unused);
  context.log.info({ branches: unused }, "the branches of an agent's ended requests were deleted");
}

/** Returns the change to submit: a pull request where the forge requires one, and otherwise a branch. */
async function publishCommit(
  queueContext: QueueContext,
  agent: AgentRow,
  tip: string,
  sha: string,
  pull?: number,
): Promise<string> {
  if (hasForge(queueContext) && (await needsPull(queueContext)))
    return `#${await pushAsPull(queueContext, agent, tip, sha, pull)}`;
  return pushAsBranch(queueContext, agent, sha);
}

/** Each commit gets its own branch, so that submitting more work does not make a request in flight stale. */
async function pushAsBranch(queueContext: QueueContext, agent: AgentRow, sha: string): Promise<string> {
  const ref = `${branchPrefix(agent)}${shortSha(sha)}`;
  await pushBranch(queueContext, ref, sha);
  return ref.replace('refs/heads/', '');
}

/**
 * Brings a commit of the agent's clone into landq's own, and has `hand` push and submit it. landq does the push, so the
 * agent needs no credentials and can write only to its own branches.
 */
async function handOver<Result>(
  context: Context,
  key: AgentKey,
  clone: AgentClone,
  { ref, mask, holdTurnOpen }: Landing,
  hand: (agent: AgentRow, tip: string, sha: string) => Promise<Result>,
): Promise<Result> {
  const queueContext = context.contextOf(key.queue);
  const { maxRounds } = context.config.agents ?? NO_AGENTS;
  const agent = await readAgent(context.db, key);
  if (agent.rounds >= maxRounds) {
    throw new UserError(
      'forbidden',
      `You are at the limit of ${maxRounds} rounds. Wait until a person writes to you.`,
    );
  }

  const seen = await readRemote(queueContext);
  await fetchTip(queueContext, seen);
  const sha = await maskCommitMessages(mask, queueContext.clone, seen.tip, await clone.exportCommit(ref));
  if (await queueContext.clone.isAncestor(sha, seen.tip)) {
    throw new UserError('invalid', `${ref} holds nothing that the target lacks. Commit your work first.`);
  }

  await context.db.transaction(holdTurnOpen);
  const result = await hand(agent, seen.tip, sha);
  // If this fails, the next call tries again.
  await removeEndedBranches(context, agent, [...seen.refs.keys()]).catch(() => undefined);
  return result;
}

/** An agent lands for whoever asked it. A name that is no writer's on the forge is a token's. */
async function requireAskerMayMerge(
  { config }: Context,
  queueContext: QueueContext,
  { askedBy }: AgentRow,
): Promise<void> {
  if (!askedBy || !sharesAccounts(queueContext, config)) return;
  if (await (await queueContext.forge()).mayWrite(askedBy)) await requireMayMerge(queueContext, askedBy);
}

export function landCommit(
  context: Context,
  key: AgentKey,
  clone: AgentClone,
  landing: Landing,
): Promise<RequestView> {
  const queueContext = context.contextOf(key.queue);
  const id = agentId(key.queue, key.n);
  return handOver(context, key, clone, landing, async (agent, tip, sha) => {
    await requireAskerMayMerge(context, queueContext, agent);
    const change = await publishCommit(queueContext, agent, tip, sha, landing.pull);
    const { request } = await submit(queueContext, { changes: [change], agentId: id }, id, {
      onAccepted: async ({ tx }) => void (await landing.holdTurnOpen(tx)),
    });
    return fullRequestView(queueContext, request);
  });
}

/** A try needs no pull request, whatever the forge asks of a landing. */
export function tryCommit(
  context: Context,
  key: AgentKey,
  clone: AgentClone,
  landing: Landing,
): Promise<TryView> {
  const queueContext = context.contextOf(key.queue);
  const id = agentId(key.queue, key.n);
  return handOver(context, key, clone, landing, async (agent, _, sha) => {
    const branch = await pushAsBranch(queueContext, agent, sha);
    const onAccepted = ({ tx }: LockedQueue): Promise<unknown> => landing.holdTurnOpen(tx);
    return tryView(await submitTry(queueContext, [branch], id, { agentId: id, onAccepted }));
  });
}
