import { agentId, type RpcParams, UserError } from '@landq/contracts';
import type { Tx } from '@landq/database';
import { hashOf } from '@landq/storage';
import { appendEvents } from './event-log';
import { type Access, LANDQ, readAgent } from './inbox';
import { type AgentRow, agents } from './tables';

function checkProvider({ config }: Access, provider: string): void {
  const known = Object.keys(config.agents?.providers ?? {});
  if (known.includes(provider)) return;
  const hint =
    known.length > 0 ? `The providers are: ${known.join(', ')}.` : 'The config has no agents.providers.';
  throw new UserError('not-found', `There is no provider named ${JSON.stringify(provider)}. ${hint}`);
}

/** Starts no process: that waits for its first turn. */
export async function createAgent(
  tx: Tx,
  access: Access,
  { workspaceId: queue, provider, name, idempotencyKey }: RpcParams<'agent.create'>,
): Promise<AgentRow> {
  // Makes the queue's counters if need be, and locks them either way.
  await tx.run('INSERT INTO agent_counters (queue) VALUES (?) ON DUPLICATE KEY UPDATE queue = queue', [
    queue,
  ]);
  const keyHash = idempotencyKey === undefined ? null : hashOf(idempotencyKey);
  const [first] = keyHash
    ? await agents.select(tx, 'WHERE queue = ? AND key_hash = ?', [queue, keyHash])
    : [];
  if (first) return first;

  checkProvider(access, provider);
  const { insertId: n } = await tx.run(
    'UPDATE agent_counters SET last_agent = LAST_INSERT_ID(last_agent + 1) WHERE queue = ?',
    [queue],
  );
  name ??= `${provider}-${n}`;
  await agents.insert(tx, { queue, n, name, provider, keyHash, entries: [], reply: '', markers: {} });
  await appendEvents(tx, queue, access.actor ?? LANDQ, [
    { type: 'agent:created', data: { agentId: agentId(queue, n), name } },
  ]);
  return readAgent(tx, { queue, n });
}
