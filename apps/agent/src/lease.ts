import { randomUUID } from 'node:crypto';
import type { Database } from '@landq/database';
import { deleteAgentOwner, deleteLapsedAgentOwners, insertAgentOwner, renewAgentOwner } from '@landq/storage';

const LEASE_MS = 10_000;
const RENEW_MS = 1_000;
/** Leaves time to end its processes before another replica may start theirs. */
const GIVE_UP_MS = 7_000;

/** One lease covers all of a replica's agents, so an idle agent costs nothing to keep. */
export interface Lease {
  owner: string;
  /** Fires when the replica can no longer be sure that its agents are its own. */
  signal: AbortSignal;
  abort(): void;
  release(): Promise<void>;
}

export async function takeLease(db: Database): Promise<Lease> {
  const owner = randomUUID();
  const controller = new AbortController();
  let fence: NodeJS.Timeout | undefined;
  let renewing: NodeJS.Timeout | undefined;
  function abort(): void {
    clearTimeout(fence);
    clearTimeout(renewing);
    controller.abort();
  }

  async function extend(store: () => Promise<boolean>): Promise<void> {
    const askedAt = performance.now();
    if (!(await store()) || controller.signal.aborted) return abort();
    clearTimeout(fence);
    fence = setTimeout(abort, GIVE_UP_MS - (performance.now() - askedAt));
  }

  function renewSoon(): void {
    if (controller.signal.aborted) return;
    // If renewals keep failing, the timer set in `extend` gives the agents up before the lease lapses.
    const renewal = (): Promise<boolean> => renewAgentOwner(db, owner, LEASE_MS);
    renewing = setTimeout(() => void extend(renewal).then(renewSoon, renewSoon), RENEW_MS);
  }

  await deleteLapsedAgentOwners(db);
  await extend(() => insertAgentOwner(db, owner, LEASE_MS).then(() => true));
  renewSoon();
  return {
    owner,
    signal: controller.signal,
    abort,
    // If MySQL is away, it lapses instead.
    release: () => deleteAgentOwner(db, owner).then(abort, abort),
  };
}
