import { runWorker } from '@landq/worker';
import { app } from './app';

runWorker(app);
