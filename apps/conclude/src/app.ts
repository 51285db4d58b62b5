import type { App } from '@landq/worker';
import { forgetOldMessages, forgetOldWork } from './clean-up';
import { giveFinalStatus } from './conclude-request';

export const app: App = {
  name: 'conclude',
  controllers: [giveFinalStatus],
  services: [forgetOldMessages, forgetOldWork],
};
