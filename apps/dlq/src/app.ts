import type { App } from '@landq/worker';
import { reconcileDeadLetter } from './reconcile';

export const app: App = { name: 'dlq', controllers: [reconcileDeadLetter] };
