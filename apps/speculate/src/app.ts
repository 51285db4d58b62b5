import type { App } from '@landq/worker';
import { adoptConfig } from './adopt-config';
import { planQueue } from './plan-queue';
import { replanOnTime } from './replan-on-time';

export const app: App = {
  name: 'speculate',
  controllers: [planQueue],
  services: [adoptConfig, replanOnTime],
};
