import { setTimeout as delay } from 'node:timers/promises';
import type { PushResult } from '@landq/git';
import { commitsOfBatch, hasForge, isLongLived, targetRef } from '@landq/queue';
import { findRequests, type PushingLanding } from '@landq/storage';
import type { QueueContext } from '@landq/worker';

const NOTICE_MS = 10_000;
const RETRY_MS = 500;

interface Move {
  pull: number;
  ref: string;
  from: string;
  to: string;
}

/** GitHub shows a pull request as merged only if its head is on the target, which a squashed head never is. */
async function branchMoves(queueContext: QueueContext, landing: PushingLanding): Promise<Move[]> {
  if (!hasForge(queueContext) || !queueContext.config.forge.moveBranches) return [];

  const moves: Move[] = [];
  for (const { n, changes, strategy } of await findRequests(
    queueContext.db,
    queueContext.queue,
    landing.batches,
  )) {
    const { before, after } = commitsOfBatch(landing, n);
    // A landing records one commit for each request, so only the top of a stack can be moved.
    const top = changes.at(-1);
    if (!top?.pull || top.pull.fork || !top.fullRef || after === before || strategy === 'merge') continue;
    if (await isLongLived(queueContext, top.pull.branch).catch(() => true)) continue;
    moves.push({ pull: top.pull.number, ref: top.fullRef, from: top.sha, to: after });
  }
  return moves;
}

/** If GitHub sees the target move before it has seen the new head, it shows the pull request as closed. */
async function awaitNewHeads(queueContext: QueueContext, moves: Move[]): Promise<void> {
  const giveUpAt = Date.now() + NOTICE_MS;
  for (const { pull, to } of moves) {
    const forge = await queueContext.forge();
    while ((await forge.pull(pull))?.sha !== to && Date.now() < giveUpAt) await delay(RETRY_MS);
  }
}

/** Moves the branches, and then the target. If the target does not move, the branches are put back. */
export async function pushTarget(queueContext: QueueContext, landing: PushingLanding): Promise<PushResult> {
  const { remote } = queueContext;
  const moved: Move[] = [];
  for (const move of await branchMoves(queueContext, landing))
    if ((await remote.push(move.ref, move.to, move.from)).kind === 'pushed') moved.push(move);
  // How a pull request reads is not worth holding the landing for.
  await awaitNewHeads(queueContext, moved).catch(() => undefined);

  const result = await remote.push(await targetRef(queueContext), landing.newTip, landing.oldTip);
  if (result.kind !== 'pushed') for (const { ref, from, to } of moved) await remote.push(ref, from, to);
  return result;
}
