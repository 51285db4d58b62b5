export * from './servers';
export * from './test-repo';
export * from './wait';
export * from './programs';
export * from './small-disk';
