export * from './columns';
export * from './database';
export * from './dump';
export * from './generation';
export * from './load-dump';
export * from './migrate';
export type { NamedLock, TryLock } from './named-locks';
export * from './query';
export { type Sql, sqlOn } from './sql';
