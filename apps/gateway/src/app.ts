import type { App } from '@landq/worker';
import { serveHttp } from './server';

export const app: App = { name: 'gateway', controllers: [], lastingServices: [serveHttp] };
