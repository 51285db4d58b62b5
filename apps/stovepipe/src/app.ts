import { verifyJobsOf } from '@landq/config';
import {
  removeSpentBranches,
  requireFitMachine,
  stopCommands,
  SUPERVISE_MS,
  superviseJobs,
} from '@landq/runs';
import { validationsOf } from '@landq/stovepipe';
import { type App, onShutdown, onStart, pulseOf } from '@landq/worker';
import { cleanUpValidations } from './clean-up';
import { noticeMovedHead, pollTarget, startStovepipes } from './notice';
import { keepPromoting, promoteBookmark } from './promote';
import { submitRevert } from './revert';
import { startValidation } from './validate';
import { stovepipeTimer } from './verified';

const superviseValidations = stovepipeTimer(
  'supervising validations',
  async (queueContext, { log }) => {
    if ((await pulseOf(queueContext)).hasJobsInSlots)
      await superviseJobs(validationsOf(queueContext), log, { onForge: false });
  },
  SUPERVISE_MS,
);

const removeValidationBranches = stovepipeTimer('removing validation branches', (queueContext) =>
  removeSpentBranches(validationsOf(queueContext)),
);

const checkThisMachine = onStart(({ queueContexts, settings, log }) =>
  requireFitMachine(
    queueContexts.flatMap(({ config }) => verifyJobsOf(config)),
    settings.workDir,
    log,
  ),
);

export const app: App = {
  name: 'stovepipe',
  controllers: [noticeMovedHead, startValidation, promoteBookmark, submitRevert],
  services: [
    checkThisMachine,
    startStovepipes,
    pollTarget,
    superviseValidations,
    removeValidationBranches,
    keepPromoting,
    cleanUpValidations,
  ],
  lastingServices: [onShutdown(stopCommands)],
};
