export * from './cancel';
export * from './pin';
export * from './submit';
export * from './views';
export * from './waiting';
