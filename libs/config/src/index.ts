export * from './agents';
export * from './ci';
export * from './json-schema';
export * from './load';
export * from './schema';
export * from './secrets';
export { formatDuration } from './values';
export * from './webhooks';
