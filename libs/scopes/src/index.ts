export { createAnalyser, type Analyser, type ScopeSettings } from './analyser';
export type { Affected, AnalyserOptions, Diff } from './method';
