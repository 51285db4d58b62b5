import { type LandingResult, replan } from '@landq/contracts';
import { EVERY_SCOPE, unionOf } from '@landq/planner';
import { publish } from '@landq/platform-publish';
import {
  batchesBuiltOn,
  batchesNumbered,
  endRequest,
  liveBuilds,
  moveRequest,
  requestsNumbered,
  retireBuilds,
} from '@landq/queue';
import { batches, type LandingRow, type LockedQueue, requests } from '@landq/storage';

/** Puts a landing's batches back in the line, in their order. */
export async function handBack(
  locked: LockedQueue,
  landing: LandingRow,
  result: Exclude<LandingResult, { kind: 'landed' }>,
): Promise<void> {
  const { tx, queue } = locked;
  for (const batch of await batchesNumbered(tx, queue, landing.batches)) {
    const refusal = result.kind === 'refused' ? result.message : batch.refusal;
    if (batch.state === 'landing') await batches.update(tx, batch, { state: 'waiting', refusal });
    await publish(tx, replan, { queue, batch: batch.n, cause: ['merge-returned', batch.attempts] });
  }

  const { ended = [], untested = [] } = result.kind === 'returned' ? result : {};
  for (const { batch, missing } of untested) await sendToRebuild(locked, batch, missing);
  for (const { n, deferredEnding } of await requestsNumbered(tx, queue, landing.batches)) {
    const ending = deferredEnding ?? ended.find(({ batch }) => batch === n)?.ending;
    if (ending) await endRequest(locked, n, ending, ['conclude', 'returned']);
  }

  if (result.kind === 'refused') return;
  for (const request of await requestsNumbered(tx, queue, landing.batches)) {
    if (request.ending) continue;
    await moveRequest(locked, request, 'speculating', {
      note: `Its landing was handed back: ${result.message}.`,
    });
  }
}

/** The planner took builds for proof that the gate does not, so they are set aside and the batch claims more. */
async function sendToRebuild(locked: LockedQueue, n: number, missing: string[]): Promise<void> {
  const { tx, queue } = locked;
  const batch = await batches.get(tx, queue, n);
  await batches.update(tx, batch, { returns: batch.returns + 1 });

  const gained = batch.returns >= 2 ? [EVERY_SCOPE] : missing;
  for (const widened of [batch, ...(await batchesBuiltOn(locked, n))]) {
    const scopes = unionOf(widened.scopes, gained);
    await batches.update(tx, widened, { scopes });
    await requests.update(tx, await requests.get(tx, queue, widened.n), { scopes });
  }

  const holding = (await liveBuilds(tx, queue)).filter((build) => build.batches.includes(n));
  await retireBuilds(
    locked,
    holding.map((build) => build.n),
  );
}
