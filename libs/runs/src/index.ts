export { LAPSED } from './lease';
export * from './leased-command';
