export * from './columns';
export * from './database';
export * from './migrate';
export type { NamedLock } from './named-locks';
export * from './query';
export type { Sql } from './sql';
