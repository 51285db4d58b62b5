export { estimate, learn } from './estimates';
export { explain } from './explain';
export { plan } from './plan';
export { depthFor } from './queue-state';
export * from './scopes';
export type * from './snapshot';
