import { branchSpent } from '@landq/contracts';
import { defineEffect } from '@landq/worker';

export const deleteSpentBranch = defineEffect(branchSpent, async ({ queue, ref }, { contextOf }) => {
  await contextOf(queue).remote.deleteRefs([ref]);
});
