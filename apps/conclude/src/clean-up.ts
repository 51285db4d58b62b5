import type { Database } from '@landq/database';
import { deleteEndedMessages, deleteResolvedDeadLetters, every } from '@landq/platform-consume';
import {
  deleteOldBatches,
  deleteOldBuilds,
  deleteOldEvents,
  deleteOldFailedLandings,
  deleteOldHolds,
  deleteOldMoves,
  deleteOldSignedCommits,
  deleteOldTests,
  deleteOldTries,
  findBuilds,
  getQueue,
  listLiveJobs,
} from '@landq/storage';
import { cleanUpInterval, cleanUpTimer, type Service } from '@landq/worker';

export const cleanUpMessages: Service = ({ db, log, config }) =>
  every(cleanUpInterval(config.keep.messages), 'deleting old messages', log, () =>
    deleteEndedMessages(db, Date.now() - config.keep.messages),
  );

/** Requests and their receipts are kept for good. Everything else about them is deleted after `keep.logs`. */
async function cleanUp(db: Database, queue: string, before: number): Promise<void> {
  await deleteOldBuilds(db, queue, before);
  await deleteOldTests(db, queue, before);
  await deleteOldTries(db, queue, before);
  await deleteOldHolds(db, queue, before);
  await deleteOldEvents(db, queue, before);
  await deleteResolvedDeadLetters(db, queue, before);
  await deleteOldFailedLandings(db, queue, before);

  // A live job still needs its build's batches, and the moves since the commit that it was made on.
  const { version, openLanding, lastRequest } = await getQueue(db, queue);
  const live = await listLiveJobs(db, queue);
  const oldestVersion = live.reduce((least, job) => Math.min(least, job.targetVersion), version);
  const builds = await findBuilds(
    db,
    queue,
    live.map(({ build }) => build),
  );
  const oldestBatch = [...builds.values()]
    .flatMap((build) => build.batches)
    .reduce((a, b) => Math.min(a, b), lastRequest);
  await deleteOldMoves(db, queue, before, oldestVersion);
  await deleteOldBatches(db, queue, before, oldestBatch);
  if (openLanding === null) await deleteOldSignedCommits(db, queue, before);
}

export const cleanUpQueues = cleanUpTimer('deleting old work', ({ db, queue }, { config }) =>
  cleanUp(db, queue, Date.now() - config.keep.logs),
);
