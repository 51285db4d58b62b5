import { agentId, type RpcParams, UserError } from '@landq/contracts';
import type { Tx } from '@landq/database';
import {
  advanceAgentCounter,
  type AgentRow,
  findAgentByKeyHash,
  hashOf,
  insertAgent,
  listAgentSummaries,
  lockAgentCounters,
} from '@landq/storage';
import { appendEvents } from './event-log';
import { type AgentAccess, emit, LANDQ, type LockedAgent, readAgent } from './locked-agent';

function checkProvider({ config }: AgentAccess, provider: string): void {
  const known = Object.keys(config.agents?.providers ?? {});
  if (known.includes(provider)) return;
  const hint =
    known.length > 0 ? `The providers are: ${known.join(', ')}.` : 'The config has no agents.providers.';
  throw new UserError('not-found', `There is no provider named ${JSON.stringify(provider)}. ${hint}`);
}

/**
 * Creates an agent, or returns the one that has the same idempotency key. Its process starts at its first
 * turn.
 */
export async function createAgent(
  tx: Tx,
  access: AgentAccess,
  { workspaceId: queue, provider, name, idempotencyKey }: RpcParams<'agent.create'>,
): Promise<AgentRow> {
  await lockAgentCounters(tx, queue);
  const keyHash = idempotencyKey === undefined ? null : hashOf(idempotencyKey);
  const first = keyHash && (await findAgentByKeyHash(tx, queue, keyHash));
  if (first) return first;

  checkProvider(access, provider);
  const n = await advanceAgentCounter(tx, queue, 'lastAgent', 1);
  name ??= `${provider}-${n}`;
  await insertAgent(tx, { queue, n, name, provider, keyHash });
  await appendEvents(tx, queue, access.actor ?? LANDQ, [
    { type: 'agent:created', data: { agentId: agentId(queue, n), name } },
  ]);
  return readAgent(tx, { queue, n });
}

export async function renameAgent(locked: LockedAgent, name: string): Promise<void> {
  const { tx, agent } = locked;
  // This lock keeps two agents from taking one name at the same time.
  await lockAgentCounters(tx, agent.queue);
  const other = (await listAgentSummaries(tx, agent.queue)).find((known) => known.name === name);
  if (other && name !== agent.name)
    throw new UserError(
      'conflict',
      `${agentId(other.queue, other.n)} is named ${JSON.stringify(name)} already. Choose another name.`,
    );
  agent.name = name;
  emit(locked, 'agent:renamed', { name });
}

/** Hides an agent at once. Its owner then ends its processes, and removes its clone and its transcript. */
export function deleteAgent(locked: LockedAgent): void {
  Object.assign(locked.agent, {
    deleted: true,
    stopping: 'last',
    keyHash: null,
    turn: null,
    turnOpenedAt: null,
  });
  emit(locked, 'agent:deleted', {});
}
