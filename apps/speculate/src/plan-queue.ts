import type { QueueConfig } from '@landq/config';
import { landingDispatched, replan } from '@landq/contracts';
import { EVERY_SCOPE, plan } from '@landq/planner';
import { backoffMs } from '@landq/platform-consume';
import { publish } from '@landq/platform-publish';
import {
  cancelBuild,
  endRequest,
  learnFromVerdict,
  loadSnapshot,
  moveRequest,
  nextFreezeChange,
  queueBuilds,
} from '@landq/queue';
import {
  type BuildRow,
  findBatches,
  insertLanding,
  listLandingRequests,
  type LockedQueue,
  markBatchesLanding,
  retireBuilds,
  updateBatch,
  updateBuild,
  withQueueLockIn,
} from '@landq/storage';
import { defineController } from '@landq/worker';
import { noteObservedHolds } from './observed-holds';
import { refusalOf, rejectionFor } from './rejection';

export const planQueue = defineController(
  replan,
  (tx, { queue }, { contextOf }) =>
    withQueueLockIn(tx, queue, (locked) => decide(locked, contextOf(queue).config)),
  { collapse: true },
);

async function decide(locked: LockedQueue, config: QueueConfig): Promise<void> {
  const { state } = locked;
  if (state.tip === null) return;
  const { snapshot, builds: rows, holds } = await loadSnapshot(locked.tx, state, config, 'within reach');
  const { advance, land, reject, accuse, cancel, start, startTries, retire, replanAtSec } = plan(snapshot);

  if (reject.length > 0) {
    for (const { batch, build } of reject)
      await rejectBatch(locked, batch, build === undefined ? undefined : rowOf(rows, build));
    // The batches written on top of those were rejected too, so the rest of this plan is out of date.
    return decide(locked, config);
  }

  for (const { batch, place } of advance) {
    await updateBatch(locked.tx, { queue: locked.queue, n: batch }, { place });
  }
  const replanAt = Math.min((replanAtSec ?? Infinity) * 1000, nextFreezeChange(holds));
  state.replanAt = Number.isFinite(replanAt) ? replanAt : null;
  await noteObservedHolds(
    locked,
    holds,
    rows.filter(({ n }) => !retire.includes(n)),
  );
  for (const build of accuse) await updateBuild(locked.tx, rowOf(rows, build), { standing: 'accused' });
  await retireBuilds(locked.tx, locked.queue, retire);
  for (const build of cancel) await cancelBuild(locked, rowOf(rows, build));
  const base = { targetVersion: state.version, targetSha: state.tip, repeats: {} };
  // A try's scopes are known only once its candidate has been made.
  const ofTry = { batches: [], vouches: 0, covers: [EVERY_SCOPE], standing: 'open' as const };
  await queueBuilds(locked, [
    ...start.map((path) => ({ ...base, ...path, batches: [...path.batches], covers: [...path.covers] })),
    ...startTries.map((tryN) => ({ ...base, ...ofTry, tryN })),
  ]);
  if (state.openLanding === null) await dispatch(locked, land);
}

function rowOf(rows: BuildRow[], build: number): BuildRow {
  const row = rows.find(({ n }) => n === build);
  if (!row) throw new Error(`the planner named build ${build}, which it was not shown`);
  return row;
}

async function rejectBatch(locked: LockedQueue, batch: number, build: BuildRow | undefined): Promise<void> {
  const ending = build ? await rejectionFor(locked, batch, build) : await refusalOf(locked, batch);
  await endRequest(locked, batch, ending, ['conclude', 'speculate']);
  if (build && build.status !== 'conflict') await learnFromVerdict(locked, build.covers, false);
}

async function dispatch(locked: LockedQueue, land: number[]): Promise<void> {
  const { tx, queue, state, now } = locked;
  // A refused batch that goes straight back to the runway stays `landing`, so that its status does not flicker.
  for (const request of await listLandingRequests(tx, queue)) {
    if (!land.includes(request.n)) await moveRequest(locked, request, 'speculating');
  }

  const [first] = await findBatches(tx, queue, land.slice(0, 1));
  if (!first) return;
  const landing = (state.openLanding = ++state.lastLanding);
  await insertLanding(tx, { queue, n: landing, batches: land, createdAt: now });
  await markBatchesLanding(tx, queue, land);

  const cause = first.attempts === 0 ? ['merge-dispatch'] : ['merge-dispatch', first.attempts + 1];
  const delayMs = first.refusals?.inARow ? backoffMs(first.refusals.inARow) : 0;
  await publish(tx, landingDispatched, { queue, landing, batch: first.n, cause }, { delayMs });
}
