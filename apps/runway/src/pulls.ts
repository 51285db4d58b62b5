import { type Ending, rejection } from '@landq/contracts';
import { TransientFault } from '@landq/faults';
import { expecting, type Pin, type Readiness, readiness, requiresOwnCheck, type Terms } from '@landq/forges';
import { hasForge, pinsOf, termsOf } from '@landq/queue';
import { runnerFor } from '@landq/runs';
import type { DispatchedLanding, RequestRow } from '@landq/storage';
import type { Repository } from '@landq/worker';

type Ended = { batch: number; ending: Ending };

/** The landing waits for checks that are running again, since they end by themselves. It does not wait for a person. */
function endingOf(state: Readiness, mayWait: boolean): Ending | undefined {
  if (state.kind === 'ready') return undefined;
  if (state.kind === 'ended') return state.ending;
  if (state.for === 'checks' && mayWait) throw new TransientFault(`the landing needs ${state.on} again`);
  return rejection('invalid', `When its turn came it was no longer ready: it needs ${state.on}.`);
}

async function prepareForPush(
  { forge, rules, target }: Terms,
  stacked: Pin[],
  shas: string[],
): Promise<void> {
  // Both forges refuse the new base once the commits are on it. If this fails, the pull request only reads as closed.
  for (const { number } of stacked) await forge.retarget(number, target).catch(() => undefined);
  if (!requiresOwnCheck(rules)) return;
  for (const sha of new Set(shas)) {
    await forge
      .setStatus(sha, { state: 'success', description: 'Its build passed.' })
      .catch(expecting(404, 422));
  }
}

/** Reads each pull request's approvals and checks again, and returns the requests that may no longer land. */
export async function recheckPulls(
  repository: Repository,
  landing: DispatchedLanding,
  requests: RequestRow[],
  newTip: string,
): Promise<Ended[]> {
  if (!hasForge(repository)) return [];
  const pins = requests.flatMap(({ n, changes }) => pinsOf(changes).map((pin) => ({ ...pin, batch: n })));
  // If the forge's CI built the new tip, that commit is on the forge already and can carry landq's status.
  const built = runnerFor(repository.config.build).usesForge ? [newTip] : [];
  if (pins.length + built.length === 0) return [];

  const terms = await termsOf(repository);
  const mayWait = Date.now() - landing.createdAt < repository.config.build.timeout;
  const ended: Ended[] = [];
  const stacked: Pin[] = [];
  for (const pin of pins) {
    const pull = await terms.forge.pull(pin.number);
    const ending = endingOf(await readiness(terms, pin, pull), mayWait);
    if (ending) ended.push({ batch: pin.batch, ending });
    if (pull?.base !== terms.target) stacked.push(pin);
  }
  if (ended.length === 0)
    await prepareForPush(terms, stacked, [
      ...pins.map(({ sha }) => sha),
      ...(terms.forge.noticesMerges ? built : []),
    ]);
  return ended;
}
