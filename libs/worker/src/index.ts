export * from './app';
export { readConfigFile } from './config-in-force';
export * from './follow';
export * from './health';
export * from './host';
export * from './pulse';
export * from './repository';
export * from './run';
export * from './settings';
