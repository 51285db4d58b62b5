import type { App } from '@landq/worker';
import { adoptConfig } from './adopt-config';
import { planQueue } from './plan-queue';
import { recheckRedTarget } from './recheck-target';

export const app: App = {
  name: 'speculate',
  controllers: [planQueue],
  services: [adoptConfig, recheckRedTarget],
};
