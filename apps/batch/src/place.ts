import type { QueueConfig } from '@landq/config';
import { replan } from '@landq/contracts';
import { isEvery, PASS_RATE_AFTER_FAILED_TRY, placeOfLatecomer, unionOf } from '@landq/planner';
import { publish } from '@landq/platform-publish';
import {
  builtOnUnlanded,
  endEarlyBuild,
  endRequest,
  latestTryFor,
  moveRequest,
  passRateFor,
  takeOverJobs,
} from '@landq/queue';
import {
  findBatches,
  findRequest,
  findRequests,
  insertBatches,
  lastPlaceInLine,
  type LockedQueue,
  MAX_TERM_LENGTH,
  type RequestRow,
  updateRequest,
} from '@landq/storage';
import type { Examined } from './examine';

/** Puts an examined request at the end of the line, with the results of any try of its commits. */
export async function place(
  locked: LockedQueue,
  config: QueueConfig,
  { n, createdAt }: RequestRow,
  examined: Examined,
): Promise<void> {
  const { tx, queue, now } = locked;
  const request = await findRequest(tx, queue, n);
  // After a restore from a backup, the number may belong to another request than the one that was examined.
  if (request?.status !== 'accepted' || request.ending || request.createdAt !== createdAt) return;
  if ('ending' in examined) return endRequest(locked, n, examined.ending, ['conclude', 'batch']);

  const beneath = await findBatches(tx, queue, examined.requires);
  // A request beneath it has no batch if it ended before it got a place, or may still be held for its approvals.
  const placeless = await findRequests(
    tx,
    queue,
    examined.requires.filter((other) => !beneath.some((batch) => batch.n === other)),
  );
  const dropped =
    beneath.find(({ state }) => state === 'dropped') ??
    placeless.find(({ ending }) => ending && ending.status !== 'landed');
  if (dropped) return endRequest(locked, n, builtOnUnlanded(queue, dropped.n), ['conclude', 'batch']);
  const held = placeless.find(({ ending }) => !ending);
  if (held) return updateRequest(tx, request, { heldBy: held.n });

  const open = beneath.filter(({ state }) => state !== 'merged');
  const scopes = unionOf(examined.scopes, ...open.map((batch) => batch.scopes));
  const wide = [examined, ...open].filter((each) => isEvery(each.scopes));
  const isListed = wide.length > 0 && wide.every(({ listed }) => listed);
  // A try of a stacked change also held the commits beneath it, which may yet fail to land.
  const tried = open.length === 0 ? await latestTryFor(locked, config, request) : undefined;
  // Only a forge holds requests, so that they come out of order.
  const lastPlace = config.forge ? await lastPlaceInLine(tx, queue) : 0;
  await insertBatches(tx, [
    {
      queue,
      n,
      state: 'waiting',
      scopes,
      listed: isListed ? unionOf(...wide.map(({ listed }) => listed ?? [])) : null,
      requires: [...new Set(open.flatMap((batch) => [...batch.requires, batch.n]))].sort((a, b) => a - b),
      priority: request.priority,
      redrawsScopes: examined.redrawsScopes ?? false,
      place: placeOfLatecomer(n, lastPlace) ?? null,
      passRate:
        tried?.result?.status === 'failed'
          ? PASS_RATE_AFTER_FAILED_TRY
          : await passRateFor(tx, queue, scopes),
      recipes: examined.recipes,
      createdAt: now,
    },
  ]);
  if (tried) await takeOverJobs(locked, config, tried, n);
  await endEarlyBuild(locked, request);
  await moveRequest(locked, request, 'speculating', {
    scopes,
    scopeNote: examined.scopeNote ?? null,
    note: examined.scopeNote,
    authors: examined.authors.map((name) => name.slice(0, MAX_TERM_LENGTH)),
  });
  await publish(tx, replan, { queue, batch: n, cause: [] });
}
