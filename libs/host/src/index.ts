export * from './apps';
export { backup } from './backup/backup';
export type { DatabaseOptions } from './backup/database';
export { restore, type RestoreOptions } from './backup/restore';
export * from './up';
