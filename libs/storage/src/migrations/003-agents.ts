import type { Migration } from '@landq/database';

export const agents: Migration = { version: 3, name: 'agents', statements: [] };
