export * from './create';
export * from './drain';
export * from './event-log';
export * from './inbox';
export * from './land-result';
export * from './messages';
export * from './questions';

export * from './transcript';
export * from './turns';
export * from './views';
