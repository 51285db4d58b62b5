export * from './advance';
export * from './heads';
export * from './locked';
export * from './validation-owner';
export * from './verdicts';
export * from './views';
