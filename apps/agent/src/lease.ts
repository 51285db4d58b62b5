import { randomUUID } from 'node:crypto';
import type { Database } from '@landq/database';
import { deleteAgentOwner, deleteLapsedAgentOwners, insertAgentOwner, renewAgentOwner } from '@landq/storage';
import { type Lease, takeLease } from '@landq/worker';

const LEASE_MS = 10_000;

/** One lease covers all of a replica's agents, so an idle agent costs nothing to keep. */
export interface AgentsLease extends Omit<Lease, 'release'> {
  owner: string;
  release(): Promise<void>;
}

export async function takeAgentsLease(db: Database): Promise<AgentsLease> {
  const owner = randomUUID();
  await deleteLapsedAgentOwners(db);
  const lease = await takeLease({
    lengthMs: LEASE_MS,
    claim: () => insertAgentOwner(db, owner, LEASE_MS).then(() => true),
    renew: () => db.renewal((tx) => renewAgentOwner(tx, owner, LEASE_MS)),
  });
  if (!lease) throw new Error('a lease under a new name was refused');
  return {
    ...lease,
    owner,
    async release() {
      lease.release();
      // If MySQL cannot be reached, the lease lapses by itself.
      await deleteAgentOwner(db, owner).catch(() => undefined);
    },
  };
}
