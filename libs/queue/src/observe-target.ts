import { TransientFault } from '@landq/faults';
import { EVERY_SCOPE } from '@landq/planner';
import { type QueueRow, queues, withQueueLock } from '@landq/storage';
import type { Repository } from '@landq/worker';
import { openLanding } from './landings';
import { recordDirectPush } from './target';

/** The target's full ref. */
export async function targetRef({ queue, config, db, remote }: Repository): Promise<string> {
  if (config.target) return `refs/heads/${config.target}`;
  const stored = (await queues.get(db, queue)).defaultBranch;
  if (stored) return stored;

  const found = await remote.defaultBranch();
  if (!found)
    throw new TransientFault(`the remote has no default branch; set "target" for the queue ${queue}`);
  return withQueueLock(db, queue, async ({ state }) => (state.defaultBranch ??= found));
}

export interface Sighting {
  target: string;
  tip: string;
  refs: Map<string, string>;
}

/** Where the target, and the full refs `others`, stand on the remote now. */
export async function readRemote(repository: Repository, others: string[] = []): Promise<Sighting> {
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
  { target, tip }: Omit<Sighting, 'refs'>,
): Promise<void> {
  const gone = await remote.fetch([{ sha: tip, ref: target }]);
  if (gone.size > 0) throw new TransientFault('the target was rewritten while it was being fetched');
}

async function scopesOfPush(repository: Repository, from: string | null, to: string): Promise<string[]> {
  if (from === null || (await repository.remote.fetch([{ sha: from }])).size > 0) return [EVERY_SCOPE];
  return (await repository.analyser.affected({ target: to, from, to })).scopes;
}

/** Records the direct push that a sighting shows. `before` is the queue as it was stored before the remote was read. */
export async function noteSighting(
  repository: Repository,
  before: QueueRow,
  sighting: Sighting,
): Promise<void> {
  if (sighting.tip === before.tip) return;
  await fetchTip(repository, sighting);
  const scopes = await scopesOfPush(repository, before.tip, sighting.tip);

  await withQueueLock(repository.db, repository.queue, async (locked) => {
    const landing = await openLanding(locked);
    // What was seen may be older than what is now stored, or be landq's own push, not yet recorded.
    if (locked.state.version !== before.version || landing?.state === 'pushing' || landing?.landed) return;
    await recordDirectPush(locked, sighting.tip, scopes);
  });
}

/** Reads the remote, and records a direct push if there was one. */
export async function observeTarget(repository: Repository, others: string[] = []): Promise<Sighting> {
  const before = await queues.get(repository.db, repository.queue);
  const sighting = await readRemote(repository, others);
  await noteSighting(repository, before, sighting);
  return sighting;
}
