import type { LeasedMove, PushResult } from '@landq/git';
import { commitsOfBatch, hasForge, isLongLived, targetRef } from '@landq/queue';
import { findRequests, type PushingLanding } from '@landq/storage';
import type { Repository } from '@landq/worker';

/** GitHub shows a pull request as merged only if its head is on the target, which a squashed head never is. */
async function branchMoves(repository: Repository, landing: PushingLanding): Promise<LeasedMove[]> {
  if (!hasForge(repository) || !repository.config.forge.moveBranches) return [];

  const moves: LeasedMove[] = [];
  for (const { n, changes, strategy } of await findRequests(
    repository.db,
    repository.queue,
    landing.batches,
  )) {
    const { before, after: sha } = commitsOfBatch(landing, n);
    // A landing records one commit for each request, so only the top of a stack can be moved.
    const top = changes.at(-1);
    if (!top?.pull || top.pull.fork || !top.fullRef || sha === before || strategy === 'merge') continue;
    if (await isLongLived(repository, top.pull.branch).catch(() => true)) continue;
    moves.push({ ref: top.fullRef, sha, lease: top.sha });
  }
  return moves;
}

/** Pushes the target and the branches atomically. If that fails, the target is pushed alone. */
export async function pushTarget(repository: Repository, landing: PushingLanding): Promise<PushResult> {
  const ref = await targetRef(repository);
  const send = (along?: LeasedMove[]): Promise<PushResult> =>
    repository.remote.push(ref, landing.newTip, landing.oldTip, along);
  const along = await branchMoves(repository, landing);
  const result = await send(along);
  return along.length > 0 && (result.kind === 'refused' || result.kind === 'moved') ? send() : result;
}
