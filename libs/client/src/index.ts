export { isFailure, isSplit, jobLabel } from '@landq/contracts/plain';
export * from './access';
export * from './agents';
export * from './http';
export * from './insights';
export * from './jobs';
export * from './mine';
export * from './queue';
export * from './rpc';
