import { TransientFault } from '@landq/faults';
import { EVERY_SCOPE } from '@landq/planner';
import { getQueue, insertPurgedCommits, type QueueRow, withQueueLock } from '@landq/storage';
import type { Repository } from '@landq/worker';
import { mayHaveLanded, openLanding } from './landings';
import { findPurged } from './purges';
import { recordDirectPush } from './target';

/** The target's full ref. */
export async function targetRef({ queue, config, db, remote }: Repository): Promise<string> {
  if (config.target) return `refs/heads/${config.target}`;
  const stored = (await getQueue(db, queue)).defaultBranch;
  if (stored) return stored;

  const found = await remote.defaultBranch();
  if (!found)
    throw new TransientFault(`the remote has no default branch; set "target" for the queue ${queue}`);
  return withQueueLock(db, queue, async ({ state }) => (state.defaultBranch ??= found));
}

/** What one read of the remote showed. `target` is the target's full ref, and `tip` its commit. */
export interface RemoteRefs {
  target: string;
  tip: string;
  refs: Map<string, string>;
}

/** Where the target, and the full refs `others`, stand on the remote now. */
export async function readRemote(repository: Repository, others: string[] = []): Promise<RemoteRefs> {
  const target = await targetRef(repository);
  const refs = await repository.remote.refs([target, ...others]);
  const tip = refs.get(target);
  if (!tip)
    throw new TransientFault(`the remote has no branch ${target.replace('refs/heads/', '')} to land on`);
  if (tip.length !== 40)
    throw new TransientFault('the remote uses SHA-256 object IDs, which landq does not support');
  return { target, tip, refs };
}

export async function fetchTip(
  { remote }: Repository,
  { target, tip }: Omit<RemoteRefs, 'refs'>,
): Promise<void> {
  const gone = await remote.fetch([{ sha: tip, ref: target }]);
  if (gone.size > 0) throw new TransientFault('the target was rewritten while it was being fetched');
}

async function scopesOfPush(repository: Repository, from: string | null, to: string): Promise<string[]> {
  if (from === null || (await repository.remote.fetch([{ sha: from }])).size > 0) return [EVERY_SCOPE];
  return (await repository.analyser.affected({ target: to, from, to })).scopes;
}

/** Records a direct push if the tip has moved. `before` is the queue as it was stored before the remote was read. */
export async function recordTipIfMoved(
  repository: Repository,
  before: QueueRow,
  seen: RemoteRefs,
): Promise<void> {
  if (seen.tip === before.tip) return;
  await fetchTip(repository, seen);
  const scopes = await scopesOfPush(repository, before.tip, seen.tip);
  const purged = await findPurged(repository, before, seen.tip);

  await withQueueLock(repository.db, repository.queue, async (locked) => {
    // The read may be older than what is stored by now, or may show landq's own push before it is recorded.
    if (locked.state.version !== before.version || mayHaveLanded(await openLanding(locked))) return;
    await insertPurgedCommits(locked.tx, locked.queue, purged, locked.now);
    await recordDirectPush(locked, seen.tip, scopes);
  });
}

/** Reads the remote, and records a direct push if there was one. */
export async function observeTarget(repository: Repository, others: string[] = []): Promise<RemoteRefs> {
  const before = await getQueue(repository.db, repository.queue);
  const seen = await readRemote(repository, others);
  await recordTipIfMoved(repository, before, seen);
  return seen;
}
