export * from './access';
export * from './client';
export * from './http';
export * from './rpc';
