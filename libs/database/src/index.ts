export * from './database';
export * from './migrate';
export * from './table';
