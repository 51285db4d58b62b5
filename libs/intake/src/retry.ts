import { parseAgentId, requestId, UserError } from '@landq/contracts';
import { type Doer, findAgent, hasEnded, recordAction, type RequestRow, updateRequest } from '@landq/storage';
import type { QueueContext } from '@landq/worker';
import { revert } from './revert';
import { submit, type Submitted } from './submit';

/** Submits an ended request's changes again, as they stand now. */
export async function retry(queueContext: QueueContext, request: RequestRow, doer: Doer): Promise<Submitted> {
  const { queue, n, status, changes, strategy, priority, metadata, agentId, revertOf, undoes } = request;
  if (!hasEnded(request) || status === 'landed')
    throw new UserError('wrong-state', `${requestId(queue, n)} is ${status}, so there is nothing to retry.`);
  // The branch of a revert is deleted when it ends, so the revert is written again.
  if (undoes !== null)
    return revert(
      queueContext,
      { request: revertOf, sha: undoes },
      { ...doer, priority, metadata: metadata ?? undefined },
    );

  const agent = parseAgentId(agentId ?? '');
  const agentExists = agent && (await findAgent(queueContext.db, agent));
  const again = {
    changes: changes.map(({ ref }) => ref),
    strategy,
    priority,
    metadata: metadata ?? undefined,
    agentId: (agentExists && agentId) || undefined,
  };
  return submit(queueContext, again, doer.actor, {
    async onAccepted(locked, accepted) {
      await updateRequest(locked.tx, request, { retry: accepted.n });
      await recordAction(
        locked,
        'retry',
        doer,
        `retried ${requestId(queue, n)} as ${requestId(queue, accepted.n)}`,
        n,
      );
    },
  });
}
