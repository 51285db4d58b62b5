import type { App } from '@landq/worker';
import { recordLanding } from './record-landing';

export const app: App = { name: 'merge-signal', controllers: [recordLanding] };
