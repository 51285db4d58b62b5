import type { QueueConfig } from '@landq/config';
import { landingDispatched, replan } from '@landq/contracts';
import { plan } from '@landq/planner';
import { backoffMs } from '@landq/platform-consume';
import { publish } from '@landq/platform-publish';
import {
  batchesNumbered,
  cancelBuild,
  endRequest,
  learnFrom,
  loadSnapshot,
  moveRequest,
  queueBuilds,
  retireBuilds,
} from '@landq/queue';
import { type BuildRow, landings, type LockedQueue, requests, withQueueLockIn } from '@landq/storage';
import { defineController } from '@landq/worker';
import { rejectionFor } from './rejection';

export const planQueue = defineController(
  replan,
  (tx, { queue }, { repository }) =>
    withQueueLockIn(tx, queue, (locked) => decide(locked, repository(queue).config)),
  { collapse: true },
);

async function decide(locked: LockedQueue, config: QueueConfig): Promise<void> {
  const { state } = locked;
  if (state.tip === null) return;
  const { snapshot, rows } = await loadSnapshot(locked.tx, state, config, 'within reach');
  const { advance, land, reject, cancel, start, retire } = plan(snapshot);

  if (reject.length > 0) {
    for (const { batch, build } of reject) await rejectBatch(locked, batch, rowOf(rows, build));
    // Those written on top of them went too, which the other decisions did not know.
    return decide(locked, config);
  }

  for (const { batch, place } of advance) {
    await locked.tx.run('UPDATE batches SET place = ? WHERE queue = ? AND n = ?', [
      place,
      locked.queue,
      batch,
    ]);
  }
  await retireBuilds(locked, retire);
  for (const build of cancel) await cancelBuild(locked, rowOf(rows, build));
  const base = { targetVersion: state.version, targetSha: state.tip, rerun: 0 };
  await queueBuilds(
    locked,
    start.map(({ batches, vouches, covers }) => ({
      ...base,
      batches: [...batches],
      vouches,
      covers: [...covers],
    })),
  );
  if (state.openLanding === null) await dispatch(locked, land);
}

function rowOf(rows: BuildRow[], build: number): BuildRow {
  const row = rows.find(({ n }) => n === build);
  if (!row) throw new Error(`the planner named build ${build}, which it was not shown`);
  return row;
}

async function rejectBatch(locked: LockedQueue, batch: number, build: BuildRow): Promise<void> {
  await endRequest(locked, batch, await rejectionFor(locked, batch, build), ['conclude', 'speculate']);
  if (build.status !== 'conflict') await learnFrom(locked, build.covers, { passed: false });
}

async function dispatch(locked: LockedQueue, land: number[]): Promise<void> {
  const { tx, queue, state, now } = locked;
  // A refused batch that goes straight back to the runway stays `landing`, so that its status does not flicker.
  for (const request of await requests.select(
    tx,
    "WHERE queue = ? AND status = 'landing' AND ending IS NULL",
    [queue],
  )) {
    if (!land.includes(request.n)) await moveRequest(locked, request, 'speculating');
  }

  const [first] = await batchesNumbered(tx, queue, land.slice(0, 1));
  if (!first) return;
  const landing = (state.openLanding = ++state.lastLanding);
  await landings.insert(tx, { queue, n: landing, state: 'dispatched', batches: land, createdAt: now });
  await tx.run("UPDATE batches SET state = 'landing', attempts = attempts + 1 WHERE queue = ? AND n IN (?)", [
    queue,
    land,
  ]);

  const cause = first.attempts === 0 ? ['merge-dispatch'] : ['merge-dispatch', first.attempts + 1];
  const delayMs = first.refusal === null ? 0 : backoffMs(first.attempts);
  await publish(tx, landingDispatched, { queue, landing, batch: first.n, cause }, { delayMs });
}
