import { replan } from '@landq/contracts';
import { publish } from '@landq/platform-publish';
import { isDueForRecheck } from '@landq/queue';
import { listLiveFailures } from '@landq/storage';
import { queueTimer } from '@landq/worker';

const LOOK_MS = 2_000;

/** Asks for a new plan when a red target is due to be built again. No other event marks the end of an outage. */
export const recheckRedTarget = queueTimer(
  'looking for a red target to build again',
  LOOK_MS,
  async ({ db, queue }) => {
    for (const build of await listLiveFailures(db, queue)) {
      if (!isDueForRecheck(build, Date.now())) continue;
      await db.transaction((tx) => publish(tx, replan, { queue, cause: ['recheck', build.n] }));
    }
  },
);
