export * from './command';
export * from './group';
export * from './marked';
export * from './mask';
