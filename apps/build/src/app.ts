import { buildJobsOf } from '@landq/config';
import { buildsOf } from '@landq/queue';
import {
  removeSpentBranches,
  requireFitMachine,
  stopCommands,
  SUPERVISE_MS,
  superviseJobs,
} from '@landq/runs';
import { type App, onShutdown, onStart, pulseOf, queueTimer } from '@landq/worker';
import { startPlannedBuild } from './start-build';

const superviseBuilds = queueTimer('supervising builds', SUPERVISE_MS, async (queueContext, { log }) => {
  if ((await pulseOf(queueContext)).hasJobsToWatch)
    await superviseJobs(buildsOf(queueContext), log, { onForge: false });
});

const removeBranches = queueTimer(
  'removing candidate branches',
  ({ config }) => config.pollInterval,
  async (queueContext) => {
    if ((await pulseOf(queueContext)).hasBranches) await removeSpentBranches(buildsOf(queueContext));
  },
);

const checkThisMachine = onStart(({ queueContexts, settings, log }) =>
  requireFitMachine(
    queueContexts.flatMap(({ config }) => buildJobsOf(config)),
    settings.workDir,
    log,
  ),
);

export const app: App = {
  name: 'build',
  controllers: [startPlannedBuild],
  services: [checkThisMachine, superviseBuilds, removeBranches],
  lastingServices: [onShutdown(stopCommands)],
};
