import { stopLeasedCommands } from '@landq/runs';
import type { App } from '@landq/worker';
import { removeBranches } from './branch-build';
import { freeAbandonedSlots } from './reaper';
import { startPlannedBuild } from './start-build';

export const app: App = {
  name: 'build',
  controllers: [startPlannedBuild],
  services: [freeAbandonedSlots, removeBranches, stopLeasedCommands],
};
