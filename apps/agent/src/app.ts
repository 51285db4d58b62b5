import type { App } from '@landq/worker';

export const app: App = { name: 'agent', controllers: [] };
