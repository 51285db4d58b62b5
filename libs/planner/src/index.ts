export * from './build-times';
export { explain } from './explain';
export * from './pass-rates';
export { plan } from './plan';
export * from './scopes';
export type * from './snapshot';
export {
  type Failure,
  meaningOfPass,
  outagesAround,
  passedBeneathLater,
  type PastResult,
} from './verdicts/ci-health';
export { depthFor } from './verdicts/line';
