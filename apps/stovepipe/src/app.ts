import { stopLeasedCommands } from '@landq/runs';
import type { App } from '@landq/worker';
import { forgetOldValidations } from './clean-up';
import { noticeMovedHead, pollTarget, resumePipes } from './notice';
import { keepPromoting, promoteBookmark } from './promote';
import { removeRevertBranches, submitRevert } from './revert';
import { freeAbandonedSlots, startValidation } from './validate';

export const app: App = {
  name: 'stovepipe',
  controllers: [noticeMovedHead, startValidation, promoteBookmark, submitRevert],
  services: [
    resumePipes,
    stopLeasedCommands,
    pollTarget,
    freeAbandonedSlots,
    keepPromoting,
    removeRevertBranches,
    forgetOldValidations,
  ],
};
