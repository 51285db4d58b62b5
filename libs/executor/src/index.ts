export { execute } from './execute';
export type { Ending, ExecutorPort, Outcome, Task, TestFindings } from './task';
export { variablesFor } from './task';
export * from './log-writer';
export { Masking } from './masking';
export * from './pod-protocol';
