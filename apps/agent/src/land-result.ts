import { agentKeyOf, deliverLandResult } from '@landq/agents';
import { landResult } from '@landq/contracts';
import { messageOf } from '@landq/faults';
import { fullRefsOf } from '@landq/queue';
import { getRequest } from '@landq/storage';
import { defineEffect } from '@landq/worker';
import { branchPrefix } from './workspace';

export const reportLandResult = defineEffect(landResult, async ({ queue, request: n, status }, context) => {
  const { db, config, log } = context;
  const request = await getRequest(db, queue, n);
  await db.transaction((tx) => deliverLandResult(tx, config, request));
  if (status !== 'landed' || !request.agentId) return;

  const prefix = branchPrefix(agentKeyOf(request.agentId));
  const unused = fullRefsOf(request.changes).filter((ref) => ref.startsWith(prefix));
  if (unused.length === 0) return;
  // If this fails, the agent's next `land` deletes the branches.
  await context
    .repository(queue)
    .remote.deleteRefs(unused)
    .catch((error: unknown) =>
      log.warn({ fault: messageOf(error) }, "an agent's landed branch stays for now"),
    );
});
