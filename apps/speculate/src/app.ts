import type { App } from '@landq/worker';
import { adoptConfig } from './adopt-config';
import { planQueue } from './plan-queue';

export const app: App = { name: 'speculate', controllers: [planQueue], services: [adoptConfig] };
