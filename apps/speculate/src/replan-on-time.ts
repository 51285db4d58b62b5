import { replan } from '@landq/contracts';
import { publish } from '@landq/platform-publish';
import { pulseOf, queueTimer } from '@landq/worker';

const LOOK_MS = 1_000;

/**
 * Asks for a new plan when only time has passed: a build has outrun its estimate, a freeze begins or ends, or a red target is due to be built
 * again. No other event marks the end of an outage.
 */
export const replanOnTime = queueTimer('looking for plans that are due', LOOK_MS, async ({ db, queue }) => {
  const { inFlight, replanAt } = await pulseOf({ db, queue });
  if (inFlight > 0 && replanAt !== null && replanAt <= Date.now())
    await db.transaction((tx) => publish(tx, replan, { queue, cause: ['overdue', replanAt] }));
});
