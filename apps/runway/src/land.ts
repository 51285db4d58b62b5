import { landingDispatched, type LandingResult, requestId } from '@landq/contracts';
import { TransientFault } from '@landq/faults';
import {
  finishLanding,
  fullRefsOf,
  makeCandidate,
  moveRequest,
  noteSighting,
  readRemote,
  requestsNumbered,
  staleness,
} from '@landq/queue';
import { type LandingRow, landings, type LockedQueue, queues, withQueueLock } from '@landq/storage';
import { defineEffect, type Repository } from '@landq/worker';
import { passGate } from './evidence';
import { clearPulls } from './pulls';
import { push, repeatPush } from './push';

type Cleared = Pick<LandingRow, 'oldTip' | 'newTip' | 'commits' | 'scopes' | 'builds'>;

const MAX_ROUNDS = 5;

export const land = defineEffect(
  landingDispatched,
  async ({ queue, landing: n }, { db, repository: repositoryOf }) => {
    const repository = repositoryOf(queue);
    for (let round = 0; round < MAX_ROUNDS; round++) {
      const landing = await landings.find(db, queue, n);
      if (landing?.state === 'pushing') return repeatPush(repository, landing);
      if (landing?.state !== 'dispatched') return;

      const verdict = await clear(repository, landing);
      if (verdict === 'target-moved') continue;
      const pushing = await withQueueLock(db, queue, (locked) => record(locked, n, verdict));
      if (pushing) return push(repository, pushing);
    }
    throw new TransientFault('the target keeps moving');
  },
);

/** Makes the new tip and holds the gate to it. The remote is read last, so that its word is fresh at the push. */
async function clear(
  repository: Repository,
  landing: LandingRow,
): Promise<Cleared | LandingResult | 'target-moved'> {
  const { db, queue } = repository;
  const state = await queues.get(db, queue);
  const gated = await gate(repository, String(state.tip), landing.batches);

  const requests = await requestsNumbered(db, queue, landing.batches);
  const unready =
    'kind' in gated ? [] : await clearPulls(repository, landing, requests, String(gated.newTip));
  const sighting = await readRemote(repository, fullRefsOf(requests.flatMap(({ changes }) => changes)));
  await noteSighting(repository, state, sighting);
  if (sighting.tip !== state.tip) return 'target-moved';

  const ended = requests.flatMap(({ n, changes }) => {
    const ending = staleness(changes, sighting.refs);
    return ending ? [{ batch: n, ending }] : [];
  });
  if (ended.length > 0) return { kind: 'returned', message: 'a change in the same push had moved', ended };
  return unready.length > 0
    ? { kind: 'returned', message: 'a pull request in the same push was no longer ready', ended: unready }
    : gated;
}

async function gate(
  repository: Repository,
  oldTip: string,
  batches: number[],
): Promise<Cleared | LandingResult> {
  const candidate = await makeCandidate(repository, oldTip, batches);
  if (candidate.kind === 'target-gone') return { kind: 'returned', message: 'the target was rewritten' };
  if (candidate.kind === 'change-gone') {
    const ended = [{ batch: candidate.batch, ending: candidate.ending }];
    return { kind: 'returned', message: 'a change in the same push had vanished', ended };
  }
  if (candidate.kind === 'conflict') {
    // Only a build's conflict is a verdict, since only that knows whether its path came true.
    const message = `${requestId(repository.queue, candidate.batch)} does not apply on the present tip`;
    return { kind: 'returned', message, untested: [{ batch: candidate.batch, missing: [] }] };
  }

  const { commits, head } = candidate;
  const verdict = await passGate(repository, oldTip, batches, commits);
  if (verdict.open) return { oldTip, newTip: head, commits, scopes: verdict.scopes, builds: verdict.builds };
  const untested = verdict.batches.map((batch) => ({ batch, missing: verdict.missing }));
  return { kind: 'returned', message: verdict.why, untested };
}

/** Stores the commit before it is pushed. It answers the landing if there is now a push to make. */
async function record(
  locked: LockedQueue,
  n: number,
  verdict: Cleared | LandingResult,
): Promise<LandingRow | undefined> {
  const { tx, queue, state } = locked;
  const landing = await landings.get(tx, queue, n);
  // It may have been called off meanwhile, or taken up by a second delivery.
  if (landing.state !== 'dispatched') return undefined;
  if ('kind' in verdict) return void (await finishLanding(locked, landing, verdict));
  if (verdict.oldTip !== state.tip) return undefined;

  await landings.update(tx, landing, { ...verdict, state: 'pushing', pushes: 1 });
  for (const request of await requestsNumbered(tx, queue, landing.batches)) {
    if (request.status !== 'landing') await moveRequest(locked, request, 'landing');
  }
  if (verdict.newTip !== verdict.oldTip) return landing;
  await finishLanding(locked, landing, { kind: 'landed' });
  return undefined;
}
