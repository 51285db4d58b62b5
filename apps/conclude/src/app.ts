import type { App } from '@landq/worker';
import { cleanUpMessages, cleanUpQueues } from './clean-up';
import { giveFinalStatus } from './conclude-request';
import { deleteSpentBranch } from './spent-branches';
import { checkWebhookSecrets, deliverWebhook } from './webhooks';

export const app: App = {
  name: 'conclude',
  controllers: [giveFinalStatus, deliverWebhook, deleteSpentBranch],
  services: [checkWebhookSecrets, cleanUpMessages, cleanUpQueues],
};
