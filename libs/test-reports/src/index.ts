export * from './files';
export * from './junit';
export * from './report';
