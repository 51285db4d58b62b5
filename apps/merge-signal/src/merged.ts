import { conclude, type Ending, replan } from '@landq/contracts';
import { afterAcceptedPush, coveredBy, type JobRule, withScopes } from '@landq/planner';
import { publish } from '@landq/platform-publish';
import { commitsOfBatch, learnFromVerdict, moveTarget } from '@landq/queue';
import {
  findBatches,
  type LandedLanding,
  listRefusedBatches,
  type LockedQueue,
  updateBatch,
  updateRequest,
} from '@landq/storage';

function endingOf(landing: LandedLanding, commit: string, before: string): Ending {
  const reason: Ending['reason'] =
    commit === before
      ? { kind: 'already-landed', message: 'Its content was on the target already.' }
      : { kind: 'landed', message: `It landed as ${commit}.` };
  return { status: 'landed', reason, landedSha: commit, landing: landing.n };
}

/** Marks a landing's batches as merged, moves the stored target, and tells `conclude` and `speculate`. */
export async function recordMerged(
  locked: LockedQueue,
  landing: LandedLanding,
  rules?: JobRule[],
): Promise<void> {
  const { tx, queue, state } = locked;
  const batches = await findBatches(tx, queue, landing.batches);
  const steps = [];

  for (const batch of batches) {
    const { before, after } = commitsOfBatch(landing, batch.n);
    await updateBatch(tx, batch, { state: 'merged' });
    await updateRequest(tx, batch, { ending: endingOf(landing, after, before) });
    await learnFromVerdict(locked, batch.scopes, true);
    steps.push({ batch: batch.n, sha: after, scopes: batch.scopes });

    await publish(tx, conclude, { queue, request: batch.n, cause: ['conclude', 'merged'] });
    await publish(tx, replan, { queue, batch: batch.n, cause: ['merged'] });
  }
  await moveTarget(locked, rules, ...steps);
  state.green = withScopes(state.green, coveredBy(rules, landing.scopes));

  // A landing that added nothing made no push.
  if (landing.newTip === landing.oldTip) return;
  const refusals = afterAcceptedPush(batches.map((batch) => batch.refusals));
  for (const refused of await listRefusedBatches(tx, queue))
    if (refused.refusals?.inARow) await updateBatch(tx, refused, { refusals });
}
