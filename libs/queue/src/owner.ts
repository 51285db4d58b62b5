import { agents } from '@landq/agents';
import { parseAgentId, UserError } from '@landq/contracts';
import type { LockedQueue } from '@landq/storage';

/** Refuses an `agentId` that names no agent of the queue. */
export async function checkOwner({ tx, queue }: LockedQueue, agentId: string): Promise<void> {
  const key = parseAgentId(agentId);
  if (key?.queue === queue && (await agents.find(tx, queue, key.n))) return;
  throw new UserError('unknown-agent', `The queue ${queue} has no agent ${JSON.stringify(agentId)}.`);
}
