import type { QueueConfig } from '@landq/config';
import { type Ending, landingDispatched, type LandingFailure, requestId } from '@landq/contracts';
import { TransientFault } from '@landq/faults';
import {
  completeLanding,
  failLanding,
  freezeHolding,
  fullRefsOf,
  loadHolds,
  makeCandidate,
  misdirection,
  moveRequest,
  readRemote,
  recordTipIfMoved,
  staleness,
} from '@landq/queue';
import {
  type DispatchedLanding,
  findLanding,
  findRequests,
  getQueue,
  type LandingPush,
  type LockedQueue,
  markLandingPushing,
  type PushingLanding,
  type RequestRow,
  withQueueLock,
} from '@landq/storage';
import { defineEffect, type QueueContext } from '@landq/worker';
import { passGate } from './evidence';
import { recheckPulls } from './pulls';
import { push, repeatPush } from './push';

const MAX_ROUNDS = 5;

export const land = defineEffect(landingDispatched, async ({ queue, landing: n }, { db, contextOf }) => {
  const queueContext = contextOf(queue);
  for (let round = 0; round < MAX_ROUNDS; round++) {
    const landing = await findLanding(db, queue, n);
    if (landing?.state === 'pushing') return repeatPush(queueContext, landing);
    if (landing?.state !== 'dispatched') return;

    const prepared = await prepare(queueContext, landing);
    if (prepared === 'target-moved') continue;
    const pushing = await withQueueLock(db, queue, (locked) =>
      record(locked, queueContext.config, landing, prepared),
    );
    if (pushing) return push(queueContext, pushing);
  }
  throw new TransientFault('the target keeps moving');
});

const endedAmong = (
  requests: RequestRow[],
  endingOf: (request: RequestRow) => Ending | undefined,
): { batch: number; ending: Ending }[] =>
  requests.flatMap((request) => {
    const ending = endingOf(request);
    return ending ? [{ batch: request.n, ending }] : [];
  });

/** Makes the new tip and checks that it may be pushed. The remote is read last, just before the push. */
async function prepare(
  queueContext: QueueContext,
  landing: DispatchedLanding,
): Promise<LandingPush | LandingFailure | 'target-moved'> {
  const { db, queue } = queueContext;
  const state = await getQueue(db, queue);
  if (state.tip === null) throw new Error(`landing ${landing.n} was dispatched before the target was read`);
  const requests = await findRequests(db, queue, landing.batches);

  const gated = await gate(queueContext, state.tip, landing.batches);
  const unready = 'kind' in gated ? [] : await recheckPulls(queueContext, landing, requests);
  const seen = await readRemote(queueContext, fullRefsOf(requests.flatMap(({ changes }) => changes)));
  await recordTipIfMoved(queueContext, state, seen);
  if (seen.tip !== state.tip) return 'target-moved';

  const ended = endedAmong(
    requests,
    (request) => misdirection(queueContext, request, seen.target) ?? staleness(request.changes, seen.refs),
  );
  if (ended.length > 0) return { kind: 'returned', message: 'a change in the same push had moved', ended };
  return unready.length > 0
    ? { kind: 'returned', message: 'a pull request in the same push was no longer ready', ended: unready }
    : gated;
}

async function gate(
  queueContext: QueueContext,
  oldTip: string,
  batches: number[],
): Promise<LandingPush | LandingFailure> {
  const candidate = await makeCandidate(queueContext, oldTip, batches);
  if (candidate.kind === 'target-gone') return { kind: 'returned', message: 'the target was rewritten' };
  if (candidate.kind === 'change-gone') {
    const ended = [{ batch: candidate.batch, ending: candidate.ending }];
    return { kind: 'returned', message: 'a change in the same push could no longer land', ended };
  }
  if (candidate.kind === 'conflict') {
    // The batch is built again and not rejected here, since only the planner knows whether what it conflicts with lands.
    const message = `${requestId(queueContext.queue, candidate.batch)} does not apply on the present tip`;
    return { kind: 'returned', message, untested: [{ batch: candidate.batch, missing: [] }] };
  }

  const { commits, head } = candidate;
  const verdict = await passGate(queueContext, oldTip, batches, commits);
  if (verdict.open) {
    const { scopes, jobs } = verdict;
    const builds = [...new Set(jobs.map(({ build }) => build))].sort((a, b) => a - b);
    return { oldTip, newTip: head, commits, scopes, builds, jobs: jobs.map(({ entry }) => entry) };
  }
  const untested = verdict.batches.map((batch) => ({ batch, missing: verdict.missing }));
  return { kind: 'returned', message: verdict.why, untested };
}

/** Stores the commit before it is pushed, or else the failure. Returns the landing if there is a push to make. */
async function record(
  locked: LockedQueue,
  config: QueueConfig,
  { n, createdAt }: DispatchedLanding,
  prepared: LandingPush | LandingFailure,
): Promise<PushingLanding | undefined> {
  const { tx, queue, state } = locked;
  const landing = await findLanding(tx, queue, n);
  // It may have been called off meanwhile, started by a second delivery, or lost in a restore from a backup.
  if (landing?.state !== 'dispatched' || landing.createdAt !== createdAt) return undefined;
  if ('kind' in prepared) return void (await failLanding(locked, landing, prepared));
  if (prepared.oldTip !== state.tip) return undefined;

  const requests = await findRequests(tx, queue, landing.batches);
  // A freeze may have begun, or a priority may have been lowered, since the landing was planned.
  const lowest = Math.min(...requests.map(({ priority }) => priority));
  const { freezes } = await loadHolds(tx, queue, config, locked.now);
  if (freezeHolding(freezes, lowest))
    return void (await failLanding(locked, landing, { kind: 'returned', message: 'the queue is frozen' }));

  const pushing = await markLandingPushing(tx, landing, prepared);
  for (const request of requests) {
    if (request.status !== 'landing') await moveRequest(locked, request, 'landing');
  }
  if (pushing.newTip !== pushing.oldTip) return pushing;
  await completeLanding(locked, pushing);
  return undefined;
}
