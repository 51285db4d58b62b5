import type { App } from '@landq/worker';
import { forgetOldMessages, forgetOldWork } from './clean-up';
import { concludeRequest } from './conclude-request';

export const app: App = {
  name: 'conclude',
  controllers: [concludeRequest],
  services: [forgetOldMessages, forgetOldWork],
};
