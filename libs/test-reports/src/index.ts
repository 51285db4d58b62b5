export * from './files';
export * from './junit';
export * from './lists';
export * from './plugins';
export * from './report';
