export * from './backend';
export * from './server';
