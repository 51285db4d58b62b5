import type { App } from '@landq/worker';
import { land } from './land';
import { watchRemote } from './watch-remote';

export const app: App = { name: 'runway', controllers: [land], services: [watchRemote] };
