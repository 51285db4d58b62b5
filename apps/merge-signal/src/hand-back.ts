import { replan } from '@landq/contracts';
import { afterRefusal, EVERY_SCOPE, isEvery, unionOf } from '@landq/planner';
import { publish } from '@landq/platform-publish';
import { endRequest, moveRequest } from '@landq/queue';
import {
  type FailedLanding,
  findBatches,
  findRequests,
  getBatch,
  listBatchesBuiltOn,
  listLiveJobs,
  listMovesAfter,
  type LockedQueue,
  retireJobs,
  updateBatch,
  updateRequest,
} from '@landq/storage';

/** Puts a landing's batches back in the line, in their order. */
export async function handBack(locked: LockedQueue, landing: FailedLanding): Promise<void> {
  const { tx, queue } = locked;
  const { result } = landing;
  for (const batch of await findBatches(tx, queue, landing.batches)) {
    const refusal = result.kind === 'refused' ? result.message : batch.refusal;
    const wasRefusedAlone = result.kind === 'refused' && landing.batches.length === 1;
    const refusals = wasRefusedAlone ? afterRefusal(batch.refusals) : batch.refusals;
    if (batch.state === 'landing') await updateBatch(tx, batch, { state: 'waiting', refusal, refusals });
    await publish(tx, replan, { queue, batch: batch.n, cause: ['merge-returned', batch.attempts] });
  }

  const { ended = [], untested = [] } = result.kind === 'returned' ? result : {};
  // After a direct push, the planner works out by itself which results still hold.
  if (untested.length > 0 && !(await hasMovedSince(locked, landing.createdAt)))
    for (const { batch, missing } of untested) await sendToRebuild(locked, batch, missing);
  for (const { n, deferredEnding } of await findRequests(tx, queue, landing.batches)) {
    const ending = deferredEnding ?? ended.find(({ batch }) => batch === n)?.ending;
    if (ending) await endRequest(locked, n, ending, ['conclude', 'returned']);
  }

  if (result.kind === 'refused') return;
  for (const request of await findRequests(tx, queue, landing.batches)) {
    if (request.ending) continue;
    await moveRequest(locked, request, 'speculating', {
      note: `Its landing was handed back: ${result.message}.`,
    });
  }
}

async function hasMovedSince({ tx, queue, state }: LockedQueue, at: number): Promise<boolean> {
  const [last] = await listMovesAfter(tx, queue, state.version - 1);
  return last?.batch === null && last.createdAt >= at;
}

/** The gate did not accept the batch's jobs. They are retired, and the batch is built again with more scopes. */
async function sendToRebuild(locked: LockedQueue, n: number, missing: string[]): Promise<void> {
  const { tx, queue } = locked;
  const batch = await getBatch(tx, queue, n);
  const returns = batch.returns + 1;
  // If the gate found every scope untested, the batch's scopes cannot be relied on for overtaking it either.
  await updateBatch(tx, batch, { returns, redrawsScopes: batch.redrawsScopes || isEvery(missing) });

  const gained = returns >= 2 ? [EVERY_SCOPE] : missing;
  for (const widened of [batch, ...(await listBatchesBuiltOn(tx, queue, n))]) {
    const scopes = unionOf(widened.scopes, gained);
    // Without a list, one job covers every scope, whatever the gate finds.
    const listed = widened.listed && !isEvery(gained) ? unionOf(widened.listed, gained) : null;
    await updateBatch(tx, widened, { scopes, listed });
    await updateRequest(tx, widened, { scopes });
  }

  const holding = (await listLiveJobs(tx, queue)).filter((job) => job.batches.includes(n));
  await retireJobs(
    tx,
    queue,
    holding.map((job) => job.n),
  );
}
