import { randomUUID } from 'node:crypto';
import type { Database } from '@landq/database';
import { deleteAgentOwner, deleteLapsedAgentOwners, insertAgentOwner, renewAgentOwner } from '@landq/storage';

const LEASE_MS = 10_000;
const RENEW_MS = 1_000;
/**
 * A replica gives up this long after its last renewal, which leaves time to end its processes before the
 * lease expires.
 */
const GIVE_UP_MS = 7_000;

/** One lease covers all of a replica's agents, so an idle agent costs nothing to keep. */
export interface Lease {
  owner: string;
  /** This is aborted when the replica can no longer be sure that it still owns its agents. */
  signal: AbortSignal;
  abort(): void;
  release(): Promise<void>;
}

export async function takeLease(db: Database): Promise<Lease> {
  const owner = randomUUID();
  const controller = new AbortController();
  let giveUpTimer: NodeJS.Timeout | undefined;
  let renewTimer: NodeJS.Timeout | undefined;
  function abort(): void {
    clearTimeout(giveUpTimer);
    clearTimeout(renewTimer);
    controller.abort();
  }

  async function extend(store: () => Promise<boolean>): Promise<void> {
    const askedAt = performance.now();
    if (!(await store()) || controller.signal.aborted) return abort();
    clearTimeout(giveUpTimer);
    giveUpTimer = setTimeout(abort, GIVE_UP_MS - (performance.now() - askedAt));
  }

  function renewSoon(): void {
    if (controller.signal.aborted) return;
    // If renewals keep failing, `giveUpTimer` stops the agents before the lease expires.
    const renewal = (): Promise<boolean> => renewAgentOwner(db, owner, LEASE_MS);
    renewTimer = setTimeout(() => void extend(renewal).then(renewSoon, renewSoon), RENEW_MS);
  }

  await deleteLapsedAgentOwners(db);
  await extend(() => insertAgentOwner(db, owner, LEASE_MS).then(() => true));
  renewSoon();
  return {
    owner,
    signal: controller.signal,
    abort,
    // If MySQL cannot be reached, the lease expires by itself.
    release: () => deleteAgentOwner(db, owner).then(abort, abort),
  };
}
