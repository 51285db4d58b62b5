import { buildsOf } from '@landq/queue';
import {
  removeSpentBranches,
  requireFitMachine,
  stopCommands,
  SUPERVISE_MS,
  superviseRuns,
} from '@landq/runs';
import { type App, onShutdown, onStart, pulseOf, queueTimer } from '@landq/worker';
import { startPlannedBuild } from './start-build';

const superviseBuilds = queueTimer('supervising builds', SUPERVISE_MS, async (repository, { log }) => {
  if ((await pulseOf(repository)).hasRuns) await superviseRuns(buildsOf(repository), log, { onForge: false });
});

const removeBranches = queueTimer(
  'removing candidate branches',
  ({ config }) => config.pollInterval,
  async (repository) => {
    if ((await pulseOf(repository)).hasBranches) await removeSpentBranches(buildsOf(repository));
  },
);

const checkThisMachine = onStart(({ repositories, settings, log }) =>
  requireFitMachine(
    repositories.map(({ config }) => config.build),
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
