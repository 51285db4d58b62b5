import { conclude, type Ending, replan } from '@landq/contracts';
import { withScopes } from '@landq/planner';
import { publish } from '@landq/platform-publish';
import { batchesNumbered, learnFrom, moveTarget } from '@landq/queue';
import { batches, type LandingRow, type LockedQueue, requests } from '@landq/storage';

function endingOf(landing: LandingRow, commit: string, before: string): Ending {
  const reason: Ending['reason'] =
    commit === before
      ? { kind: 'already-landed', message: 'Its content was on the target already.' }
      : { kind: 'landed', message: `It landed as ${commit}.` };
  return { status: 'landed', reason, landedSha: commit, landing: landing.n };
}

export async function recordMerged(locked: LockedQueue, landing: LandingRow): Promise<void> {
  const { tx, queue, state } = locked;
  const tips = [String(landing.oldTip), ...(landing.commits ?? [])];
  const steps = [];

  for (const [index, batch] of (await batchesNumbered(tx, queue, landing.batches)).entries()) {
    const [before = '', commit = ''] = tips.slice(index, index + 2);
    await batches.update(tx, batch, { state: 'merged' });
    await requests.update(tx, await requests.get(tx, queue, batch.n), {
      ending: endingOf(landing, commit, before),
    });
    await learnFrom(locked, batch.scopes, { passed: true });
    steps.push({ batch: batch.n, sha: commit, scopes: batch.scopes });

    await publish(tx, conclude, { queue, request: batch.n, cause: ['conclude', 'merged'] });
    await publish(tx, replan, { queue, batch: batch.n, cause: ['merged'] });
  }
  await moveTarget(locked, ...steps);
  state.green = withScopes(state.green, landing.scopes ?? []);
}
