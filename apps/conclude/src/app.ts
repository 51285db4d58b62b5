import type { App } from '@landq/worker';
import { cleanUpMessages, cleanUpQueues } from './clean-up';
import { giveFinalStatus } from './conclude-request';
import { checkWebhookSecrets, deliverWebhook } from './webhooks';

export const app: App = {
  name: 'conclude',
  controllers: [giveFinalStatus, deliverWebhook],
  services: [checkWebhookSecrets, cleanUpMessages, cleanUpQueues],
};
