export * from './intent-id';
export * from './publish';
export * from './topic';
