import type { QueueConfig } from '@landq/config';
import { landingDispatched, replan } from '@landq/contracts';
import { plan } from '@landq/planner';
import { backoffMs } from '@landq/platform-consume';
import { publish } from '@landq/platform-publish';
import {
  cancelJob,
  endRequest,
  learnFromVerdict,
  loadSnapshot,
  moveRequest,
  nextFreezeChange,
} from '@landq/queue';
import { queueBuilds, releaseJobs } from '@landq/runs';
import {
  findBatches,
  getBuild,
  getJob,
  type JobRow,
  insertLanding,
  listLandingRequests,
  type LockedQueue,
  markBatchesLanding,
  retireJobs,
  updateBatch,
  updateJobs,
  withQueueLockIn,
} from '@landq/storage';
import { defineController } from '@landq/worker';
import { buildPlansOf, dropJobsOfLeavers } from './builds';
import { noteObservedHolds } from './observed-holds';
import { refusalOf, rejectionFor } from './rejection';

export const planQueue = defineController(
  replan,
  (tx, { queue }, { contextOf }) =>
    withQueueLockIn(tx, queue, (locked) => decide(locked, contextOf(queue).config)),
  { collapse: true },
);

async function decide(locked: LockedQueue, config: QueueConfig): Promise<void> {
  const { tx, queue, state } = locked;
  if (state.tip === null) return;
  const { snapshot, jobs: rows, expired, holds } = await loadSnapshot(tx, state, config);
  if (await dropJobsOfLeavers(locked, snapshot, rows)) return decide(locked, config);
  const decisions = plan(snapshot);
  const { advance, land, reject, accuse, cancel, release, retire, replanAtSec } = decisions;

  if (reject.length > 0) {
    for (const { batch, job } of reject)
      await rejectBatch(locked, batch, job === undefined ? undefined : rowOf(rows, job));
    // The batches written on top of those were rejected too, so the rest of this plan is out of date.
    return decide(locked, config);
  }

  for (const { batch, place } of advance) await updateBatch(tx, { queue, n: batch }, { place });
  const replanAt = Math.min((replanAtSec ?? Infinity) * 1000, nextFreezeChange(holds));
  state.replanAt = Number.isFinite(replanAt) ? replanAt : null;
  await noteObservedHolds(
    locked,
    holds,
    rows.filter(({ n }) => !retire.includes(n)),
  );
  await updateJobs(tx, queue, accuse, { standing: 'accused' });
  await retireJobs(tx, queue, [...retire, ...expired]);
  await releaseJobs(
    locked,
    release.map((job) => rowOf(rows, job)),
  );
  // Stopping one job of a try can stop the others, so each is read again.
  for (const job of cancel) await cancelJob(locked, await getJob(tx, queue, job));
  await queueBuilds(locked, await buildPlansOf(locked, decisions, snapshot, state.tip));
  if (state.openLanding === null) await dispatch(locked, land);
}

function rowOf(rows: JobRow[], job: number): JobRow {
  const row = rows.find(({ n }) => n === job);
  if (!row) throw new Error(`the planner named job ${job}, which it was not shown`);
  return row;
}

async function rejectBatch(locked: LockedQueue, batch: number, job: JobRow | undefined): Promise<void> {
  const { tx, queue } = locked;
  const build = job && (await getBuild(tx, queue, job.build));
  const ending = build ? await rejectionFor(locked, batch, build, job) : await refusalOf(locked, batch);
  await endRequest(locked, batch, ending, ['conclude', 'speculate']);
  if (build && !build.conflict)
    await learnFromVerdict(locked, job.scope ? [job.scope] : (build.covers ?? []), false);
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
