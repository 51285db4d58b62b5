export * from './colours';
export * from './exit-codes';
export * from './follow-agent';
export * from './format-queue';
export * from './format-transcript';
export * from './print';
export * from './tables';
export * from './text';
