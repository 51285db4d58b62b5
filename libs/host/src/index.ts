export * from './apps';
export * from './up';
