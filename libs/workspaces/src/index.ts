export * from './checkouts';
export * from './downloads';
export { findMatching, isDiskFull, removeFolder } from './files';
export * from './sandbox';
export * from './setup';
export * from './setup-store';
export * from './work-area';
export * from './workspace';
