export * from './intent-id';
export * from './notify';
export * from './publish';
export * from './topic';
export * from './transaction';
