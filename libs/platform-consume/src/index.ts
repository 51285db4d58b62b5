export * from './bus';
export * from './consumer';
export * from './controller';
export * from './dead-letters';
export * from './failures';
export {
  backoffMs,
  currentFault,
  deleteEndedMessages,
  listMessages,
  type Message,
  summarizePendingMessages,
} from './ledger';
export * from './schema';
export * from './timer';
