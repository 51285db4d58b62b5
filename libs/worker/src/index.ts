export * from './app';
export * from './follow';
export * from './health';
export * from './host';
export * from './repository';
export * from './run';
export * from './settings';
