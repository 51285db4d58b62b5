export * from './authenticate';
