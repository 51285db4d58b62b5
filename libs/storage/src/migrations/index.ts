import type { Migration } from '@landq/database';
import { pipeline } from './001-pipeline';

export const migrations: Migration[] = [pipeline];
