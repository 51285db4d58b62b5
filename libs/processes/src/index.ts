export * from './command';
export * from './group';
