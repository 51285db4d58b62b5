export * from './apply';
export * from './clone';
export * from './commit';
export * from './history';
export * from './message';
export * from './remote';
export * from './run';
