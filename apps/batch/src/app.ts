import type { App } from '@landq/worker';
import { admitRequests } from './admit';

export const app: App = { name: 'batch', controllers: [admitRequests] };
