export * from './logs';
export * from './migrations';
export * from './queue-lock';
export * from './tables';
