import type { Migration } from '@landq/database';

export const stovepipe: Migration = { version: 4, name: 'stovepipe', statements: [] };
