import { type LandingResult, replan } from '@landq/contracts';
import { EVERY_SCOPE, unionOf } from '@landq/planner';
import { publish } from '@landq/platform-publish';
import {
  batches,
  batchesBuiltOn,
  batchesNumbered,
  endRequest,
  type LandingRow,
  type Line,
  liveBuilds,
  moveRequest,
  requests,
  requestsNumbered,
  retireBuilds,
} from '@landq/storage';

/** Puts a landing's batches back in the line, in their order. */
export async function handBack(
  line: Line,
  landing: LandingRow,
  result: Exclude<LandingResult, { kind: 'landed' }>,
): Promise<void> {
  const { tx, queue } = line;
  for (const batch of await batchesNumbered(tx, queue, landing.batches)) {
    const refusal = result.kind === 'refused' ? result.message : batch.refusal;
    if (batch.state === 'landing') await batches.update(tx, batch, { state: 'waiting', refusal });
    await publish(tx, replan, { queue, batch: batch.n, cause: ['merge-returned', batch.attempts] });
  }

  const { ended = [], untested = [] } = result.kind === 'returned' ? result : {};
  for (const { batch, missing } of untested) await sendToRebuild(line, batch, missing);
  for (const { n, deferredEnding } of await requestsNumbered(tx, queue, landing.batches)) {
    const ending = deferredEnding ?? ended.find(({ batch }) => batch === n)?.ending;
    if (ending) await endRequest(line, n, ending, ['conclude', 'returned']);
  }

  if (result.kind === 'refused') return;
  for (const request of await requestsNumbered(tx, queue, landing.batches)) {
    if (request.ending) continue;
    await moveRequest(line, request, 'speculating', {
      note: `Its landing was handed back: ${result.message}.`,
    });
  }
}

/** The planner took builds for proof that the gate does not, so they are set aside and the batch claims more. */
async function sendToRebuild(line: Line, n: number, missing: string[]): Promise<void> {
  const { tx, queue } = line;
  const batch = await batches.get(tx, queue, n);
  await batches.update(tx, batch, { returns: batch.returns + 1 });

  const gained = batch.returns >= 2 ? [EVERY_SCOPE] : missing;
  for (const widened of [batch, ...(await batchesBuiltOn(line, n))]) {
    const scopes = unionOf(widened.scopes, gained);
    await batches.update(tx, widened, { scopes });
    await requests.update(tx, await requests.get(tx, queue, widened.n), { scopes });
  }

  const holding = (await liveBuilds(tx, queue)).filter((build) => build.batches.includes(n));
  await retireBuilds(
    line,
    holding.map((build) => build.n),
  );
}
