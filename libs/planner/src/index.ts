export { estimate, learn } from './estimates';
export { explain } from './explain';
export { depthFor } from './facts';
export { plan } from './plan';
export * from './scopes';
export type * from './snapshot';
