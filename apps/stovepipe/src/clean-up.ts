import { deleteOldBuilds, deleteSkippedCommits, getStovepipe } from '@landq/storage';
import type { VerifiedContext } from '@landq/stovepipe';
import { cleanUpInterval, type Service } from '@landq/worker';
import { stovepipeTimer } from './verified';

/** Verdicts are kept for good. Validations, their logs and skipped commits are deleted once no search can need them. */
async function cleanUp({ db, queue }: VerifiedContext, before: number): Promise<void> {
  const { floor, since } = await getStovepipe(db, queue);
  const oldestNeeded = Math.max(floor, since);
  await deleteOldBuilds(db, queue, before, oldestNeeded);
  await deleteSkippedCommits(db, queue, before, oldestNeeded);
}

export const cleanUpValidations: Service = (context) => {
  const keepMs = context.config.keep.logs;
  const timer = stovepipeTimer(
    'deleting old validations',
    (queueContext) => cleanUp(queueContext, Date.now() - keepMs),
    cleanUpInterval(keepMs),
  );
  return timer(context);
};
