import type { Migration } from '@landq/database';

export const tokens: Migration = { version: 5, name: 'tokens', statements: [] };
