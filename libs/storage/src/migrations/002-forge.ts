import type { Migration } from '@landq/database';

export const forge: Migration = { version: 2, name: 'forge', statements: [] };
