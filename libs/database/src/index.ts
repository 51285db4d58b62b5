export * from './columns';
export * from './database';
export * from './migrate';
export * from './query';
