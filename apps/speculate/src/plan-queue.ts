import type { QueueConfig } from '@landq/config';
import { landingDispatched, replan } from '@landq/contracts';
import { plan } from '@landq/planner';
import { backoffMs } from '@landq/platform-consume';
import { publish } from '@landq/platform-publish';
import {
  batchesNumbered,
  type BuildRow,
  cancelBuild,
  endRequest,
  landings,
  learnFrom,
  type Line,
  loadSnapshot,
  moveRequest,
  queueBuilds,
  requests,
  retireBuilds,
  withLine,
} from '@landq/storage';
import { defineController } from '@landq/worker';
import { rejectionFor } from './rejection';

export const planQueue = defineController(
  replan,
  (tx, { queue }, { repository }) => withLine(tx, queue, (line) => decide(line, repository(queue).config)),
  { collapse: true },
);

async function decide(line: Line, config: QueueConfig): Promise<void> {
  const { state } = line;
  if (state.tip === null) return;
  const { snapshot, rows } = await loadSnapshot(line.tx, state, config, 'within reach');
  const { advance, land, reject, cancel, start, retire } = plan(snapshot);

  if (reject.length > 0) {
    for (const { batch, build } of reject) await rejectBatch(line, batch, rowOf(rows, build));
    // Those written on top of them went too, which the other decisions did not know.
    return decide(line, config);
  }

  for (const { batch, place } of advance) {
    await line.tx.run('UPDATE batches SET place = ? WHERE queue = ? AND n = ?', [place, line.queue, batch]);
  }
  await retireBuilds(line, retire);
  for (const build of cancel) await cancelBuild(line, rowOf(rows, build));
  const base = { targetVersion: state.version, targetSha: state.tip, rerun: 0 };
  await queueBuilds(
    line,
    start.map(({ batches, vouches, covers }) => ({
      ...base,
      batches: [...batches],
      vouches,
      covers: [...covers],
    })),
  );
  if (state.openLanding === null) await dispatch(line, land);
}

function rowOf(rows: BuildRow[], build: number): BuildRow {
  const row = rows.find(({ n }) => n === build);
  if (!row) throw new Error(`the planner named build ${build}, which it was not shown`);
  return row;
}

async function rejectBatch(line: Line, batch: number, build: BuildRow): Promise<void> {
  await endRequest(line, batch, await rejectionFor(line, batch, build), ['conclude', 'speculate']);
  if (build.status !== 'conflict') await learnFrom(line, build.covers, { passed: false });
}

async function dispatch(line: Line, land: number[]): Promise<void> {
  const { tx, queue, state, now } = line;
  // A refused batch that goes straight back to the runway stays `landing`, so that its status does not flicker.
  for (const request of await requests.select(
    tx,
    "WHERE queue = ? AND status = 'landing' AND ending IS NULL",
    [queue],
  )) {
    if (!land.includes(request.n)) await moveRequest(line, request, 'speculating');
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
