export * from './change';
export { detectScopes } from './history-scopes';
export { SeededRandom } from './seeded-random';
export { drawBuild, generate, WORKLOADS, type Workload, type WorkloadName } from './generate';
export { POLICIES, simulate, simulateInSteps, type PolicyName, type Result } from './simulate';
export { percentile } from './simulation';
export { traceFromGit, type HistoryOptions } from './from-git';
export { formatTrace, parseTrace } from './trace';
export { tableOf } from './table';
