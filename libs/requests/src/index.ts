export * from './cancel';
export * from './conclude';
export * from './holds';
export * from './pin';
export * from './submit';
export * from './views';
export * from './waiting';
