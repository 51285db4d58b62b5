export * from './attempt-each';
export * from './faults';
