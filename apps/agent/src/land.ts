import { readAgent } from '@landq/agents';
import { NO_AGENTS } from '@landq/config';
import { agentId, type RequestView, shortSha, UserError } from '@landq/contracts';
import { fetchTip, fullRefsOf, fullRequestView, readRemote, submit } from '@landq/queue';
import { type AgentKey, listAgentChanges } from '@landq/storage';
import type { Context, Repository } from '@landq/worker';
import { branchPrefix, type Workspace } from './workspace';

async function removeEndedBranches(
  { db, queue, remote }: Repository,
  key: AgentKey,
  refs: string[],
): Promise<void> {
  const open = await listAgentChanges(db, queue, agentId(queue, key.n));
  const inUse = fullRefsOf(open.flatMap(({ changes }) => changes));
  const unused = refs.filter((ref) => ref.startsWith(branchPrefix(key)) && !inUse.includes(ref));
  if (unused.length > 0) await remote.deleteRefs(unused);
}

/**
 * Pushes a commit of the agent's clone to a branch, and submits it. landq does the push, so the agent needs
 * no credentials and can write only to its own branches.
 */
export async function landCommit(
  context: Context,
  key: AgentKey,
  workspace: Workspace,
  ref: string,
): Promise<RequestView> {
  const repository = context.repository(key.queue);
  const { maxRounds } = context.config.agents ?? NO_AGENTS;
  if ((await readAgent(context.db, key)).rounds >= maxRounds) {
    throw new UserError(
      'forbidden',
      `You are at the limit of ${maxRounds} rounds. Wait until a person writes to you.`,
    );
  }

  const seen = await readRemote(repository);
  await fetchTip(repository, seen);
  const sha = await workspace.exportCommit(ref);
  if (await repository.clone.isAncestor(sha, seen.tip)) {
    throw new UserError('invalid', `${ref} holds nothing that the target lacks. Commit your work first.`);
  }

  // Each commit gets its own branch, so that submitting more work does not make a request in flight stale.
  const branch = `${branchPrefix(key)}${shortSha(sha)}`;
  const pushed = await repository.remote.push(branch, sha);
  if (pushed.kind !== 'pushed') {
    throw new Error(
      `The remote did not take ${branch}: ${'message' in pushed ? pushed.message : 'it moved'}`,
    );
  }
  const id = agentId(key.queue, key.n);
  const { request } = await submit(
    repository,
    { changes: [branch.replace('refs/heads/', '')], agentId: id },
    id,
  );
  // If this fails, the next `land` tries again.
  await removeEndedBranches(repository, key, [...seen.refs.keys()]).catch(() => undefined);
  return fullRequestView(repository, request);
}
