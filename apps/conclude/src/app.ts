import type { App } from '@landq/worker';
import { forgetOldMessages, forgetOldWork } from './clean-up';
import { giveFinalStatus } from './conclude-request';
import { checkWebhookSecrets, deliverWebhook } from './webhooks';

export const app: App = {
  name: 'conclude',
  controllers: [giveFinalStatus, deliverWebhook],
  services: [checkWebhookSecrets, forgetOldMessages, forgetOldWork],
};
