import type { App } from '@landq/worker';
import { cleanUpAfterAgents, keepClones } from './clean-up';
import { hostAgents, onTurnOpened } from './hosting';
import { reportLandResult, reportReview, reportTryResult } from './land-result';

export const app: App = {
  name: 'agent',
  controllers: [onTurnOpened, reportLandResult, reportTryResult, reportReview],
  services: [cleanUpAfterAgents],
  lastingServices: [hostAgents, keepClones],
};
