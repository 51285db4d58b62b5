import { type Ending, rejection } from '@landq/contracts';
import { TransientFault } from '@landq/faults';
import { expecting, type Readiness, readiness, requiresOwnCheck } from '@landq/forges';
import { hasForge, pinsOf, retargetPull, termsOf } from '@landq/queue';
import { type DispatchedLanding, type PushingLanding, rearmAutoLand, type RequestRow } from '@landq/storage';
import type { QueueContext } from '@landq/worker';

type Ended = { batch: number; ending: Ending };

/**
 * The landing waits for checks that are running again, since they end by themselves, and for a rule that would
 * hold any other request too. It does not wait for a person.
 */
function endingOf(state: Readiness, mayWaitForChecks: boolean): Ending | undefined {
  if (state.kind === 'ready') return undefined;
  if (state.kind === 'ended') return state.ending;
  if (state.for === 'rule' || (state.for === 'checks' && mayWaitForChecks))
    throw new TransientFault(`the landing needs ${state.on}`);
  return rejection('invalid', `When its turn came it was no longer ready: it needs ${state.on}.`);
}

/** Judges each pull request again, and returns the requests that may no longer land. */
export async function recheckPulls(
  queueContext: QueueContext,
  landing: DispatchedLanding,
  requests: RequestRow[],
): Promise<Ended[]> {
  if (!hasForge(queueContext)) return [];
  const pins = requests.flatMap((request) =>
    pinsOf(queueContext, request).map((pin) => ({ ...pin, batch: request.n })),
  );
  const terms = await termsOf(queueContext);
  // A locked target also stops a change that has no pull request.
  const [obstacle] = terms.obstacles;
  if (obstacle) throw new TransientFault(`the landing is held, since ${obstacle.what}`);

  const mayWaitForChecks = Date.now() - landing.createdAt < queueContext.config.build.timeout;
  const ended: Ended[] = [];
  const stacked: number[] = [];
  for (const [index, pin] of pins.entries()) {
    const pull = await terms.forge.pull(pin.number);
    const beneath = pins.slice(0, index).map(({ number }) => number);
    const state = await readiness(terms, { ...pin, beneath }, pull);
    const ending = endingOf(state, mayWaitForChecks);
    // Nothing is held against a head that is only not ready, so a standing order waits for it outside the line.
    if (ending && state.kind === 'waiting')
      await rearmAutoLand(queueContext.db, { queue: queueContext.queue, pull: pin.number }, pin.batch);
    if (ending) ended.push({ batch: pin.batch, ending });
    if (pull?.base !== terms.target) stacked.push(pin.number);
  }
  if (ended.length > 0) return ended;
  // Both forges refuse the new base once the commits are on it. If this fails, the pull request only reads as closed.
  for (const number of stacked) await retargetPull(queueContext, number).catch(() => false);
  return [];
}

/**
 * GitHub refuses a push whose commit lacks a required check, landq's own included. The status goes on the commit
 * that is about to be pushed, and never on a pull request's head, where it would let a person merge.
 */
export async function passOwnCheck(queueContext: QueueContext, { newTip }: PushingLanding): Promise<void> {
  if (!hasForge(queueContext)) return;
  const { forge, rules } = await termsOf(queueContext);
  if (!forge.checksPushedCommits || !requiresOwnCheck(rules)) return;
  // The forge must have the commit first. This ref is no branch, so it starts no CI.
  await queueContext.remote.push(`refs/landq/${queueContext.queue}/landing`, newTip);
  await forge
    .setStatus(newTip, { state: 'success', description: 'Its build passed.' })
    .catch(expecting(404, 422));
}
