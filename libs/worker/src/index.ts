export * from './app';
export * from './health';
export * from './host';
export * from './run';
export * from './settings';
export * from './follow';
