export * from './files';
export * from './flakes';
export * from './junit';
export * from './lists';
export * from './plugins';
export * from './report';
export * from './triage';
