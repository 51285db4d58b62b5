import type { App } from '@landq/worker';
import { forgetOldConversations } from './clean-up';
import { hostAgents, takeUpTurn } from './hosting';
import { tellLandResult } from './land-result';

export const app: App = {
  name: 'agent',
  controllers: [takeUpTurn, tellLandResult],
  services: [hostAgents, forgetOldConversations],
};
