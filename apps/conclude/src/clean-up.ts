import { type Database, deleteInSteps } from '@landq/database';
import { every, forgetConsumed } from '@landq/platform-consume';
import { buildRun, builds, queues } from '@landq/storage';
import { queueTimer, type Service } from '@landq/worker';

const STEP = 500;

const intervalFor = (keepMs: number): number => Math.min(60_000, keepMs / 2);

export const forgetOldMessages: Service = ({ db, log, config }) =>
  every(intervalFor(config.keep.messages), 'forgetting old messages', log, () =>
    forgetConsumed(db, Date.now() - config.keep.messages),
  );

async function forgetBuilds(db: Database, queue: string, before: number): Promise<void> {
  const spent = 'WHERE queue = ? AND NOT live AND NOT ref_on_remote AND ended_at < ? LIMIT ?';
  for (;;) {
    const numbers = (await builds.pick(db, ['n'], spent, [queue, before, STEP])).map(({ n }) => n);
    if (numbers.length === 0) return;
    await deleteInSteps(db, 'log_chunks WHERE queue = ? AND run IN (?)', [queue, numbers.map(buildRun)]);
    await deleteInSteps(db, 'build_requests WHERE queue = ? AND build IN (?)', [queue, numbers]);
    await deleteInSteps(db, 'builds WHERE queue = ? AND n IN (?)', [queue, numbers]);
  }
}

/** Requests and receipts stay for good. What only served to get them there goes after `keep.logs`. */
async function forgetWork(db: Database, queue: string, before: number): Promise<void> {
  await forgetBuilds(db, queue, before);
  const old = 'WHERE queue = ? AND created_at < ?';
  await deleteInSteps(db, `events ${old}`, [queue, before]);
  await deleteInSteps(db, `dead_letters ${old} AND resolution IS NOT NULL AND NOT awaits_resume`, [
    queue,
    before,
  ]);
  await deleteInSteps(db, `landings ${old} AND landed = FALSE AND state = 'recorded'`, [queue, before]);

  // Builds in play reach back to the moves since their target, and to the batches on their paths.
  const { version, openLanding, lastRequest } = await queues.get(db, queue);
  const live = await builds.pick(db, ['targetVersion', 'batches'], 'WHERE queue = ? AND live = TRUE', [
    queue,
  ]);
  const oldestVersion = live.reduce((least, build) => Math.min(least, build.targetVersion), version);
  const oldestBatch = live.flatMap((build) => build.batches).reduce((a, b) => Math.min(a, b), lastRequest);
  await deleteInSteps(db, `moves ${old} AND version < ?`, [queue, before, oldestVersion]);
  await deleteInSteps(
    db,
    `batches ${old} AND n < ? AND state IN ('merged', 'dropped') AND EXISTS (
       SELECT 1 FROM requests WHERE requests.queue = batches.queue AND requests.n = batches.n AND ended_at < ?)`,
    [queue, before, oldestBatch, before],
  );
  if (openLanding === null) await deleteInSteps(db, `signed_commits ${old}`, [queue, before]);
}

export const forgetOldWork: Service = (context) => {
  const keepMs = context.config.keep.logs;
  return queueTimer('forgetting old work', intervalFor(keepMs), ({ db, queue }) =>
    forgetWork(db, queue, Date.now() - keepMs),
  )(context);
};
