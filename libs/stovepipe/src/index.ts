export * from './advance';
export * from './heads';
export * from './pipe';
export * from './results';
export * from './tables';
export * from './views';
