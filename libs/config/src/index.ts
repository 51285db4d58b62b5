export * from './load';
export * from './schema';
export * from './secrets';
export { formatDuration } from './values';
