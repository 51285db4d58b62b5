import { branchSpent } from '@landq/contracts';
import { defineEffect } from '@landq/worker';

export const deleteSpentBranch = defineEffect(branchSpent, async ({ queue, ref }, { repository }) => {
  await repository(queue).remote.deleteRefs([ref]);
});
