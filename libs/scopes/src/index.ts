export { createAnalyser, type Analyser, type ScopeSettings } from './analyser';
export { workspaceMatcher } from './packages/package-set';
export { matcherFor } from './paths';
export { wideCommitsIn } from './wide-commits';
export type { Affected, AnalyserOptions, Diff } from './method';
