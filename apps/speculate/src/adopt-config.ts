import { replan } from '@landq/contracts';
import { NO_SCOPES } from '@landq/planner';
import { publish } from '@landq/platform-publish';
import { hashOf, retireBuildsOfOtherSettings, withQueueLock } from '@landq/storage';
import { onStart } from '@landq/worker';

/** A changed config needs a new plan, since it may bring more slots or invalidate the builds so far. */
export const adoptConfig = onStart(async ({ db, repositories }) => {
  for (const { queue, config, settings } of repositories) {
    await withQueueLock(db, queue, async ({ tx, state }) => {
      const configHash = hashOf(config);
      if (state.configHash === configHash) return;
      if (state.settings !== settings) state.green = NO_SCOPES;
      Object.assign(state, { configHash, settings, defaultBranch: null });
      await retireBuildsOfOtherSettings(tx, queue, settings);
      if (state.inFlight > 0)
        await publish(tx, replan, { queue, cause: ['configured', ++state.lastOccasion] });
    });
  }
});
