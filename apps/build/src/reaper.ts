import { formatDuration } from '@landq/config';
import { SLOT_STATUSES } from '@landq/contracts';
import { endBuild, recordResult } from '@landq/queue';
import { LAPSED } from '@landq/runs';
import { builds, withQueueLock } from '@landq/storage';
import { queueTimer } from '@landq/worker';

/** Frees the slots of builds whose owner has died, and of those that outside CI never answered for. */
export const freeAbandonedSlots = queueTimer('freeing slots', 500, async (repository, { db, log }) => {
  const { queue, config } = repository;
  const abandoned = await builds.pick(
    db,
    ['n', 'owner'],
    `FORCE INDEX (by_status) WHERE queue = ? AND status IN (?) AND (${LAPSED} OR (deadline < ? AND status <> 'queued'))`,
    [queue, SLOT_STATUSES, Date.now()],
  );

  for (const { n, owner } of abandoned) {
    if (owner === null) {
      // Only `forge` may time checks out, since it knows whether they could be read.
      if (config.build.checks) continue;
      const detail = `CI reported no result within ${formatDuration(config.build.timeout)}`;
      await recordResult(repository, n, { status: 'timed-out', detail });
      continue;
    }
    await withQueueLock(db, queue, async (locked) => {
      const [build] = await builds.select(locked.tx, `WHERE queue = ? AND n = ? AND ${LAPSED} FOR UPDATE`, [
        queue,
        n,
      ]);
      if (build) await endBuild(locked, build, { status: 'lost', detail: `${owner} stopped answering` });
    });
    log.warn({ build: n, owner }, 'a lease lapsed');
  }
});
