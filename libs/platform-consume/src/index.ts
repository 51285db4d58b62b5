export * from './bus';
export * from './consumer';
export * from './controller';
export * from './dead-letters';
export { backoffMs, currentFault, forgetConsumed, listMessages, type Message } from './ledger';
export * from './schema';
export * from './timer';
