import { buildsOf } from '@landq/queue';
import { removeSpentBranches, stopCommands, SUPERVISE_MS, superviseRuns } from '@landq/runs';
import { type App, onShutdown, queueTimer } from '@landq/worker';
import { startPlannedBuild } from './start-build';

const superviseBuilds = queueTimer('supervising builds', SUPERVISE_MS, (repository, { log }) =>
  superviseRuns(buildsOf(repository), log, { onForge: false }),
);

const removeBranches = queueTimer(
  'removing candidate branches',
  ({ config }) => config.pollInterval,
  (repository) => removeSpentBranches(buildsOf(repository)),
);

export const app: App = {
  name: 'build',
  controllers: [startPlannedBuild],
  services: [superviseBuilds, removeBranches, onShutdown(stopCommands)],
};
