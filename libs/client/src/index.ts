export * from './access';
export * from './http';
export * from './queue';
export * from './rpc';
