export { createAnalyser, type Analyser, type ScopeSettings } from './analyser';
export { wideCommitsIn } from './wide-commits';
export type { Affected, AnalyserOptions, Diff } from './method';
