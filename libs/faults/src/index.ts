export * from './attempt-each';
export * from './faults';
export * from './wait-until';
