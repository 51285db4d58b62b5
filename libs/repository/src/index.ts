export * from './candidate';
export * from './repository';
export * from './stale';
export * from './target';
export * from './results';
