export * from './history';
export * from './triage';
