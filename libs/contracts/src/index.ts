export { UserError } from '@landq/faults';
export * from './api';
export * from './entities';
export * from './ids';
export * from './limits';
export * from './topics';
