export * from './completeness';
export * from './history';
export * from './triage';
