export * from './scopes';
export type * from './snapshot';
