import { replan } from '@landq/contracts';
import { NO_SCOPES } from '@landq/planner';
import { publish } from '@landq/platform-publish';
import { hashOf, withQueueLock } from '@landq/storage';
import type { Service } from '@landq/worker';

/** A changed config is a cause to plan again, as it may bring more slots or void the builds so far. */
export const adoptConfig: Service = async ({ db, repositories }) => {
  for (const { queue, config, settings } of repositories) {
    await withQueueLock(db, queue, async ({ tx, state }) => {
      const configHash = hashOf(config);
      if (state.configHash === configHash) return;
      if (state.settings !== settings) state.green = NO_SCOPES;
      Object.assign(state, { configHash, settings, defaultBranch: null });
      await tx.run(
        'UPDATE builds SET live = FALSE WHERE queue = ? AND live AND ended_at IS NOT NULL AND settings <> ?',
        [queue, settings],
      );
      if (state.inFlight > 0)
        await publish(tx, replan, { queue, cause: ['configured', ++state.lastOccasion] });
    });
  }
  return () => Promise.resolve();
};
