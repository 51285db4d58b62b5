export { execute } from './execute';
export type { Ending, ExecutorPort, Outcome, Task, TestFindings } from './task';
export { variablesFor } from './task';
