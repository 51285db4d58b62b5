import type { LeasedMove, PushResult } from '@landq/git';
import { hasForge, isLongLived, requestsNumbered, targetRef } from '@landq/queue';
import type { LandingRow } from '@landq/storage';
import type { Repository } from '@landq/worker';

/** GitHub shows a pull request as merged only if its head is on the target, which a squashed head never is. */
async function branchMoves(repository: Repository, landing: LandingRow): Promise<LeasedMove[]> {
  if (!hasForge(repository) || !repository.config.forge.moveBranches) return [];
  const tips = [landing.oldTip, ...(landing.commits ?? [])];
  const moves: LeasedMove[] = [];
  for (const { n, changes, strategy } of await requestsNumbered(
    repository.db,
    repository.queue,
    landing.batches,
  )) {
    const [before, sha] = tips.slice(landing.batches.indexOf(n));
    // Only the top of a stack has its commit on record.
    const { pull, fullRef: ref, sha: lease = '' } = changes.at(-1) ?? {};
    if (!pull || pull.fork || !ref || !sha || sha === before || strategy === 'merge') continue;
    if (!(await isLongLived(repository, pull.branch).catch(() => true))) moves.push({ ref, sha, lease });
  }
  return moves;
}

/** The branches move with the target or not at all, and never stand in its way. */
export async function pushTarget(repository: Repository, landing: LandingRow): Promise<PushResult> {
  const ref = await targetRef(repository);
  const send = (along?: LeasedMove[]): Promise<PushResult> =>
    repository.remote.push(ref, String(landing.newTip), String(landing.oldTip), along);
  const along = await branchMoves(repository, landing);
  const result = await send(along);
  return along.length > 0 && (result.kind === 'refused' || result.kind === 'moved') ? send() : result;
}
