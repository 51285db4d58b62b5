export * from './candidate';
export * from './forge';
export * from './repository';
export * from './stale';
export * from './target';
export * from './results';
