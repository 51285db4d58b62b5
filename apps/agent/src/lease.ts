import { randomUUID } from 'node:crypto';
import { type Database, NOW_MS } from '@landq/database';

const LEASE_MS = 10_000;
const RENEW_MS = 1_000;
/** Leaves time to end its processes before another replica may start theirs. */
const GIVE_UP_MS = 7_000;

/** SQL for an agent that the owner `?` has, or may take. */
export const OURS_OR_FREE = `(owner = ? OR NOT EXISTS (
  SELECT 1 FROM agent_owners WHERE agent_owners.id = agents.owner AND lease_until > ${NOW_MS}))`;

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

  async function extend(statement: string): Promise<void> {
    const askedAt = performance.now();
    const { affectedRows } = await db.run(statement, [LEASE_MS, owner]);
    if (affectedRows === 0 || controller.signal.aborted) return abort();
    clearTimeout(fence);
    fence = setTimeout(abort, GIVE_UP_MS - (performance.now() - askedAt));
  }

  function renewSoon(): void {
    if (controller.signal.aborted) return;
    // A lapsed lease is never revived. A renewal that fails needs no handling: the fence stands for it.
    const renewal = `UPDATE agent_owners SET lease_until = ${NOW_MS} + ? WHERE id = ? AND lease_until > ${NOW_MS}`;
    renewing = setTimeout(() => void extend(renewal).then(renewSoon, renewSoon), RENEW_MS);
  }

  await db.run(`DELETE FROM agent_owners WHERE lease_until < ${NOW_MS}`);
  await extend(`INSERT INTO agent_owners (lease_until, id) VALUES (${NOW_MS} + ?, ?)`);
  renewSoon();
  return {
    owner,
    signal: controller.signal,
    abort,
    // If MySQL is away, it lapses instead.
    release: () => db.run('DELETE FROM agent_owners WHERE id = ?', [owner]).then(abort, abort),
  };
}
